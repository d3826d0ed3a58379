import { signal } from "@preact/signals";
import type { Query } from "./api.ts";
import { searchOf } from "./api.ts";

export const SURFACES = [
  ["", "Overview"],
  ["compliance", "Compliance"],
  ["tasks", "Plans/Tasks"],
  ["workers", "Workers"],
  ["events", "Events"],
] as const;

function read() {
  const [, top = "", repository = "", page = ""] = location.pathname.split("/");
  return {
    top,
    repository,
    page,
    query: Object.fromEntries(new URLSearchParams(location.search)) as Record<string, string | undefined>,
  };
}

export const route = signal(read());

export function go(href: string, { replace = false } = {}): void {
  const isElsewhere =
    href.split("?")[0] !== location.pathname ||
    new URL(href, location.href).searchParams.get("id") !== (route.value.query.id ?? null);
  history[replace ? "replaceState" : "pushState"](null, "", href);
  route.value = read();
  if (isElsewhere) scrollTo(0, 0);
}

/** This page, with these parts of its query changed. */
export const hereWith = (changes: Query): string => location.pathname + searchOf({ ...route.value.query, ...changes });

export const pageOf = (repository: string, page = "", query: Query = {}): string =>
  `/r/${repository}${page && `/${page}`}${searchOf(query)}`;

/** A task, wherever it is. */
export interface TaskPlace {
  repository: string;
  plan: string;
  id: string;
}

export const taskPage = ({ repository, plan, id }: TaskPlace, tab?: string): string =>
  pageOf(repository, "task", { plan, id, tab });
export const changePage = ({ repository, plan, id }: TaskPlace): string => pageOf(repository, "change", { plan, id });

addEventListener("popstate", () => {
  route.value = read();
});

addEventListener("click", (event) => {
  const link = (event.target as Element).closest("a");
  const href = link?.getAttribute("href");
  if (
    !href?.startsWith("/") ||
    link?.target ||
    event.defaultPrevented ||
    event.metaKey ||
    event.ctrlKey ||
    event.shiftKey
  )
    return;
  event.preventDefault();
  go(href);
});
