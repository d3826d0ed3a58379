import { escapeHtml } from "./escape.js";
import { excerpt } from "./excerpt.js";
import { slug } from "./slug.js";
import { countWords } from "./words.js";

export const card = ({ title, body }) =>
  `<a href="/${slug(title)}">${escapeHtml(title)}</a><p>${escapeHtml(excerpt(body))} (${countWords(body)})</p>`;
