import type { NewItem } from "../ports/format.ts";

const MAX_PATHS = 200;

const EXTENSIONS = new Set(
  `ts tsx mts cts js jsx mjs cjs json jsonc vue svelte astro css scss less html py pyi ipynb rb erb go rs java kt kts
   scala swift c h cc cpp hpp cs csproj php ex exs dart lua sh bash bats ps1 sql prisma graphql proto tf md mdx rst txt
   toml yaml yml xml ini cfg conf lock gradle svg`.split(/\s+/),
);
const WHOLE_NAMES = /^(Dockerfile|Makefile|Gemfile|go\.mod|\.gitignore|\.env\.example)$/;
const SOURCE_FOLDERS = /^(src|lib|apps?|packages|pkg|cmd|internal|crates|tests?|docs|scripts)\/[\w*]/;

/** Tasks read these, and seldom write them. */
const SPEC_FILES = /(^|\/)(spec|plan|research|data-model|quickstart|requirements|design|tasks|prd)\.md$/i;

/** The paths that a text names. `and/or`, `/api/users`, `Node.js` and addresses are none. */
export function pathsIn(text: string): string[] {
  const paths = new Set<string>();
  for (const [word] of text.matchAll(/(?:[\p{L}\p{N}_@./\\:*+-]|\{[\w,.-]{1,80}\}|\[[\w.]{1,40}\](?=[/.]))+/gu)) {
    if (word.length > 300 || !/[./]|file$/.test(word) || word.includes("://")) continue;
    const path = word
      .replace(/:.*$/, "")
      .replace(/^\*\*(?!\/)|(?<!\/)\*\*[.]?$|\.+$/g, "")
      .replace(/\{.*?\}/g, "*")
      .replaceAll("\\", "/")
      .replace(/^@?\.?\//, "");
    if (isPath(path) && !SPEC_FILES.test(path) && paths.size < MAX_PATHS) paths.add(path);
  }
  return [...paths];
}

function isPath(path: string): boolean {
  // A pattern with no folder would claim the whole repository.
  if (/^[^/]*\*|^@|^\.\.|^www\./.test(path) || /^([A-Z]\w*\.js\/?)+$/.test(path)) return false;
  const name = path.slice(path.lastIndexOf("/") + 1);
  if (WHOLE_NAMES.test(name) || EXTENSIONS.has(/.\.(\w+)$/.exec(name)?.[1] ?? ""))
    return !/^(node|next|vue)\.js$/.test(path);
  // A folder at the top, as in "put it in lib/", holds most tasks' work, and would have them run one at a time.
  return SOURCE_FOLDERS.test(path) || /^[\w.-]{2,}\/.+\/$/.test(path);
}

/** For a format with no key for them. Paths in a task's text count as its key files. */
export const withFiles = ({ description, keyFiles }: NewItem): string =>
  [description, keyFiles.length > 0 && `Files: ${keyFiles.join(", ")}`].filter(Boolean).join("\n\n");
