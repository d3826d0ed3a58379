import type { DocumentPlace, Markdown, TextRange } from "./markdown.ts";

export interface TableRow extends TextRange {
  /** Without the spaces around them. An empty one is where its text would go. */
  cells: TextRange[];
}

export interface Table extends DocumentPlace {
  header: string[];
  rows: TableRow[];
}

const RULE = /^\s*\|?\s*:?-+:?\s*(?:\|\s*:?-+:?\s*)+\|?\s*$/;
const found = new WeakMap<Markdown, Table[]>();

export function tablesIn(document: Markdown): Table[] {
  const tables = found.get(document) ?? document.sections.flatMap(({ lines }) => tablesAmong(lines));
  found.set(document, tables);
  return tables;
}

function tablesAmong(lines: (TextRange & DocumentPlace)[]): Table[] {
  const tables: Table[] = [];
  let open: Table | undefined;
  for (const [index, line] of lines.entries()) {
    const above = lines[index - 1];
    if (above && line.text.length < 2000 && RULE.test(line.text)) {
      // With no empty line between two tables, the second's header was taken for a row.
      if (open?.rows.at(-1)?.offset === above.offset) open.rows.pop();
      const header = cellsOf(above).map(({ text }) => text.replace(/[*_`]/g, ""));
      open = { section: line.section, caption: line.caption, header, rows: [] };
      tables.push(open);
    } else if (line.text.includes("|")) open?.rows.push({ text: line.text, offset: line.offset, cells: cellsOf(line) });
    else open = undefined;
  }
  return tables;
}

function cellsOf({ text, offset }: TextRange): TextRange[] {
  const edge = /^\s*\|/.exec(text)?.[0].length ?? 0;
  let at = offset + edge;
  return text
    .slice(edge)
    .replace(/(?<!\\)\|\s*$/, "")
    .split(/(?<!\\)\|/)
    .map((raw) => {
      const lead = raw.trim() ? raw.length - raw.trimStart().length : Math.min(1, raw.length);
      const cell = { text: raw.trim(), offset: at + lead };
      at += raw.length + 1;
      return cell;
    });
}

const STATUS =
  /^(?:status|state|done\??|progress|complete[d]?|[✓✔✅☐]|状态|狀態|状態|状況|ステータス|完了|完成|상태|статус|estado|statut|état)$/iu;

/** -1 if it has none. */
export const statusColumn = ({ header }: Table): number => header.findIndex((name) => STATUS.test(name));
