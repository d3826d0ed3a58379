import type { ChangedFile } from "./review-flags.ts";
import { TEST_DATA, TEST_FILE } from "./test-changes.ts";

/** git's markers around a conflict, and before its base. */
export const OUTER_MARKER = /^(<{7}|>{7}|\|{7})( |\r?$)/m;
const MIDDLE_MARKER = /^={7}\r?$/;
const PROSE = /\.(md|markdown|rst|txt|adoc)$/i;

/**
 * The files to which a change adds a conflict marker of any kind. A new document or test may quote a conflict, and so
 * may a fixture, unless git has reported a conflict in it.
 */
export function markedFiles(files: ChangedFile[], conflicted: string[]): string[] {
  const mayQuote = ({ path, added }: ChangedFile) =>
    !conflicted.includes(path) &&
    (added ? PROSE.test(path) || TEST_FILE.test(path) : TEST_FILE.test(path) && TEST_DATA.test(path));
  return files
    .filter((file) => !mayQuote(file) && gainsMarker(file, conflicted.includes(file.path)))
    .map(({ path }) => path);
}

function gainsMarker({ path, lines }: ChangedFile, hadConflict: boolean): boolean {
  return (lines?.added ?? []).some(({ number, text }, index, all) => {
    if (OUTER_MARKER.test(text)) return true;
    const above = all[index - 1];
    const isUnderline =
      (PROSE.test(path) || !hadConflict) && above?.number === number - 1 && above.text.trim().length === 7;
    return MIDDLE_MARKER.test(text) && !isUnderline;
  });
}
