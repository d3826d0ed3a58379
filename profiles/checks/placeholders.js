// The change leaves no note-to-self in the prose.
import { newFaultsInText } from "./lib/change.js";
import { MARKDOWN, proseOf } from "./lib/markdown.js";
import { report } from "./lib/verdict.js";

const PLACEHOLDER = /\b(TODO|TBD|FIXME|XXX|[Ll]orem ipsum|[Cc]oming soon)\b|\[[Ii]nsert [^\]]*\](?![([])|\]\(#?\)/;

const faults = newFaultsInText(MARKDOWN, (text) => {
  const lines = text.split("\n");
  return proseOf(text)
    .split("\n")
    .flatMap((prose, index) =>
      PLACEHOLDER.test(prose) ? [{ line: index + 1, message: `placeholder: ${lines[index].trim()}` }] : [],
    );
});
report(faults, "No placeholders were added.");
