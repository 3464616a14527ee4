"""Keeps Python inside the copy that `git foreman prove` tests. Python imports this module as it starts."""

import os
import sys
from importlib import machinery, util

SCRATCH = os.environ.get("FOREMAN_PROOF", "")
ROOT = os.environ.get("FOREMAN_PROOF_ROOT", "")
COPY = os.environ.get("FOREMAN_PROOF_COPY", "")
FILE_EVENTS = {"open", "os.chdir", "os.mkdir", "os.remove", "os.rename", "os.rmdir", "os.truncate", "shutil.rmtree"}


def is_below(path, folder):
    return os.path.normcase(path + os.sep).startswith(os.path.normcase(folder + os.sep))


def is_in_work_tree(path):
    return is_below(path, ROOT) and not is_below(path, SCRATCH) and not is_below(path, os.path.join(ROOT, ".git"))


def moved(path):
    real = os.path.realpath(path)
    return COPY + real[len(ROOT) :] if is_in_work_tree(real) else path


class EditableInstalls:
    """Finds in the copy what the finder of an editable install finds in the work tree."""

    @staticmethod
    def find_spec(name, path=None, target=None):
        others = (finder for finder in sys.meta_path if finder is not EditableInstalls and hasattr(finder, "find_spec"))
        spec = next(filter(None, (finder.find_spec(name, path, target) for finder in others)), None)
        if path is None and spec and spec.has_location and moved(spec.origin) != spec.origin:
            return util.spec_from_file_location(name, moved(spec.origin))
        return spec


def refuse_the_work_tree(event, args):
    if event in FILE_EVENTS and isinstance(args[0], (str, bytes, os.PathLike)):
        path = os.fsdecode(args[0])
        if (os.path.isabs(path) or path.startswith(os.pardir)) and is_in_work_tree(os.path.abspath(path)):
            open(os.path.join(SCRATCH, "left-the-copy"), "w").close()
            raise PermissionError(path + " is in the work tree, and only the copy is being tested")


def import_the_hidden_module():
    here = os.path.dirname(__file__)
    spec = machinery.PathFinder.find_spec(__name__, [entry for entry in sys.path if entry != here])
    if spec:
        spec.loader.exec_module(util.module_from_spec(spec))


if ROOT:
    sys.path[:] = map(moved, sys.path)
    sys.meta_path.insert(0, EditableInstalls)
    sys.addaudithook(refuse_the_work_tree)
import_the_hidden_module()
