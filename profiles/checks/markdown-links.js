// Relative links and anchors resolve. Every page is read, since a change can break links in pages that it leaves alone.
import path from "node:path";
import { unescape as decode } from "node:querystring";
import { lineAt, newFaults, now } from "./lib/change.js";
import { anchorsOf, linksOf, MARKDOWN } from "./lib/markdown.js";
import { missing, report } from "./lib/verdict.js";

/** Other sites, paths from a site's root, and templates. */
const NOT_RELATIVE = /^([a-z][a-z\d+.-]*:|[/@])|[{}]/i;

/** The files that a link may mean. Site generators drop a page's ending, and some serve the page as a folder. */
function candidates(file, target) {
  if (!target) return [file];
  const folders = [path.dirname(file), ...(MARKDOWN.test(target) ? [] : [file.replace(MARKDOWN, "")])];
  return folders.flatMap((folder) => {
    const place = path.join(folder, target).replace(/\/$/, "");
    const page = place.replace(/\.html$/, "");
    return [place, `${page}.md`, `${page}.mdx`, `${page}/index.md`];
  });
}

function brokenLinks(tree) {
  const pages = new Map(tree.select(MARKDOWN).map((file) => [file, tree.text(file)]));
  const anchors = new Map([...pages].map(([file, text]) => [file, anchorsOf(text)]));
  const parentsOf = (place) => place.split("/").map((_, depth, parts) => parts.slice(0, depth).join("/") || ".");
  const files = new Set(tree.files);
  const folders = new Set(tree.files.flatMap(parentsOf));
  // A parent that git lists as a file is a submodule or a symbolic link.
  const exists = (place) => folders.has(place) || [place, ...parentsOf(place)].some((part) => files.has(part));

  function faultOf(file, link) {
    const [address, fragment] = link.split("#");
    const places = candidates(file, decode(address.split("?")[0]));
    // Above the root are the forge's own pages, such as ../../issues.
    if (places[0].startsWith("..")) return undefined;
    const place = places.find((one) => files.has(one)) ?? places.find((one) => folders.has(one));
    if (!place) return exists(places[0]) ? undefined : "there is no such file";
    const anchor = decode(fragment ?? "").toLowerCase();
    if (/^(|top|readme|l\d+(-l\d+)?)$/.test(anchor) || anchors.get(place)?.has(anchor) !== false) return undefined;
    return "there is no such heading or anchor";
  }

  return [...pages].flatMap(([file, text]) =>
    linksOf(text).flatMap(({ target, index }) => {
      const fault = !NOT_RELATIVE.test(target) && faultOf(file, target);
      return fault ? [{ file, line: lineAt(text, index), message: `${target}: ${fault}` }] : [];
    }),
  );
}

const { length } = now.select(MARKDOWN);
if (length === 0) missing("There are no Markdown files, and this check reads no other format. Add a page.");
report(newFaults(brokenLinks), `No newly broken links. Pages read: ${length}.`);
