// A browser that has the cookie finds its way in from here.
//
// A link on another site, as in a terminal that runs in a browser, arrives without the cookie, and this page's own request
// has it. From the bare address, the way is the one that the inbox noted, which only this port can read.
const ways = [location.href, localStorage.getItem("inbox") ?? location.href];
const answers = await Promise.all(ways.map((way) => fetch(way, { method: "HEAD" }).catch(() => null)));
const way = ways.find((_, index) => answers[index]?.ok);
if (way) location.replace(way);
else document.querySelector("main")?.removeAttribute("hidden");

export {};
