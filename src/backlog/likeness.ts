export const wordsOf = (title: string): string[] => title.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? [];

/** In a script with no spaces, each character counts as a word. */
const piecesOf = (text: string): Set<string> =>
  new Set(text.toLowerCase().match(/[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}]|[\p{L}\p{N}]+/gu));

/** From 0 for texts with no word in common, to 1 for those with the same words. */
export function likeness(a: string, b: string): number {
  const ours = piecesOf(a);
  const theirs = piecesOf(b);
  return (2 * [...ours].filter((word) => theirs.has(word)).length) / (ours.size + theirs.size || 1);
}
