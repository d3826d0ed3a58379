import fc from "fast-check";

/** What means something to one parser or another, and what text is known to trip over. */
const TOKENS = [
  ...`\n\r\t \0\x07\x1b\x7f\x9b\xa0\u2028\u202e\ufeff\u200d\u0301\ud83d漢🚀İ"'\`\\#:,.=-*&!|<>$%@?/;~_0a[](){}`,
  ...["\r\n", "\n\n", "\n  ", ": ", "- ", "- [ ] ", "- [x] ", "## ", "```", "---\n", "<!--", "-->", "//", "/*", '"""'],
  ...["{{", "}}", "$(", "${", "<<", "&a ", "*a", "<<: ", "!!binary ", "!!set ", "\\u0000", "\\u001b[2J", "\\n"],
  ...["\x1b[", "\x1b[31m", "\x1b[2;2H", "\x1b]0;", "\x1bP", "\x1b\\", "🇩🇪", "👨‍👩‍👧", "कि"],
  ...["null", "true", "[]", "{}", '""', "-1", "1.10", "1e999", "9007199254740993", "__proto__", "constructor"],
];

const WORD = /[\w.-]+|"[^"\n]*"|\s+|./gsu;

/** Seeds with a few words and lines removed, repeated, swapped in from another seed, or replaced by a token. */
export function mutations(seeds) {
  const words = [...new Set(seeds.flatMap((seed) => seed.match(WORD) ?? []))];
  const lines = [...new Set(seeds.flatMap((seed) => seed.split(/(?<=\n)/)))];
  const among = (list) => fc.noBias(fc.nat(list.length - 1)).map((index) => list[index]);
  const piece = fc.oneof(among(TOKENS), among(words), fc.constant(""));
  const place = fc.noBias(fc.nat(9999));
  const edit = fc.oneof(
    fc.record({ unit: fc.constant(WORD), at: place, cut: fc.nat(2), put: piece }),
    fc.record({ unit: fc.constant(/[^\n]*\n|.+/gs), at: place, cut: fc.nat(1), put: among([...lines, ""]) }),
  );
  const edited = (text, { unit, at, cut, put }) => {
    const parts = text.match(unit) ?? [];
    return parts.toSpliced(at % (parts.length + 1), cut, put).join("");
  };
  const ordinary = fc.oneof(
    {
      weight: 4,
      arbitrary: fc
        .tuple(among(seeds), fc.array(edit, { maxLength: 5 }))
        .map(([seed, edits]) => edits.reduce(edited, seed)),
    },
    { weight: 1, arbitrary: fc.array(piece, { maxLength: 30, size: "max" }).map((pieces) => pieces.join("")) },
  );
  /** One short run repeated up to this size, which is what a slow regular expression or deep recursion needs. */
  const pumped = (size) =>
    fc.tuple(ordinary, place, fc.array(piece, { minLength: 1, maxLength: 3 })).map(([text, at, run]) => {
      const [cut, unit] = [at % (text.length + 1), run.join("") || " "];
      return { before: text.slice(0, cut), unit, times: Math.floor(size / unit.length), after: text.slice(cut) };
    });
  return { ordinary, pumped };
}
