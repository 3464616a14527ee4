// Restoring the open card's files, after listing what that would write, and taking a restore back.
import { change, dialog, offers, seen } from "./card.js";
import { attempt, define } from "./commands.js";
import { all, ask, on, picked, the } from "./dom.js";
import { load } from "./server.js";

/** @param {string} [turn] the first turn to take back; without it, all */
async function restore(turn) {
  const [form, card] = [dialog("restore"), seen()];
  const query = new URLSearchParams({ repo: card.repo, session: card.session, change: card.change });
  if (turn) query.set("from_turn", turn);
  form.replaceChildren(await load(`restore?${query}`));
  if (!form.isConnected || !(await ask(form)) || picked(form).length === 0) return;
  // A file that is named is restored whatever it holds by then, so none is named unless the user made a choice.
  const hasChosen = all("input", form).some((box) => box.matches(":checked") !== box.hasAttribute("checked"));
  await change("restore", { seen: card, paths: hasChosen ? picked(form) : [], from_turn: turn ? Number(turn) : null });
}

function unrestore() {
  const { repo, session } = seen();
  return change("unrestore", { repo, session, at: the("button", "[data-command=unrestore]").dataset.at });
}

export function defineRestore() {
  define({
    restore: { title: "Restore the files…", acts: true, when: offers("restore"), run: () => restore() },
    unrestore: { title: "Undo the restore", acts: true, when: offers("unrestore"), run: unrestore },
  });
  on("click", "[data-restore-from]", (button) => attempt(() => restore(button.dataset.restoreFrom)));
}
