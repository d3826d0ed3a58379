import { keepPreviousData, QueryClient, useQuery } from "@tanstack/preact-query";
import type { BrowserSession } from "../routes/session.ts";
import type { Views } from "../views/index.ts";
import { stored } from "./stored.ts";

/** The server's refusal. Its status is 0 where there was no answer. */
export class ApiError extends Error {
  constructor(
    readonly status: number,
    message: string,
  ) {
    super(message);
  }
}

/** With the cookie, it proves that this browser is paired. Null until it is. */
export const deviceKey = stored<string | null>("key", null);

export async function request<T>(method: string, path: string, body?: object): Promise<T> {
  const key = deviceKey.value;
  const headers = { ...(key && { "x-whilly-device": key }), ...(body && { "content-type": "application/json" }) };
  const response = await fetch(path, { method, headers, body: body && JSON.stringify(body) }).catch(() => null);
  const answer = await response?.json().catch(() => null);
  if (response?.ok && answer) return answer;
  if (response?.status === 401 && path !== "/api/v1/session") void queries.resetQueries({ queryKey: ["session"] });
  throw new ApiError(answer ? (response?.status ?? 0) : 0, answer?.detail ?? "whilly cannot be reached.");
}

export const socketTo = (path: string): WebSocket =>
  new WebSocket(`${location.origin.replace(/^http/, "ws")}${path}`, ["whilly", deviceKey.value ?? "none"]);

// The server says when to ask again, and may be on this very machine while that has no network.
export const queries = new QueryClient({
  defaultOptions: { queries: { retry: false, refetchOnWindowFocus: false, networkMode: "always", gcTime: 60_000 } },
});

export type Query = Record<string, string | number | null | undefined>;

export function searchOf(query: Query): string {
  const given = Object.entries(query).flatMap(([name, value]) => (value || value === 0 ? [[name, String(value)]] : []));
  return given.length > 0 ? `?${new URLSearchParams(given)}` : "";
}

type Name = keyof Views;

export const viewQuery = <N extends Name>(repository: string | null, name: N, query: Query = {}, isLive = true) => ({
  queryKey: [isLive ? "live" : "still", repository, name, query],
  queryFn: () =>
    request<Views[N]>("GET", `/api/v1/${repository ? `repositories/${repository}/` : ""}${name}${searchOf(query)}`),
});

/** A view that follows the run. While a filter or a limit changes, the rows that were there stay. */
export const useView = <N extends Name>(repository: string | null, name: N, query: Query = {}, everyMs?: number) =>
  useQuery({
    ...viewQuery(repository, name, query),
    refetchInterval: everyMs,
    placeholderData: "limit" in query ? keepPreviousData : undefined,
  });

export const sessionQuery = { queryKey: ["session"], queryFn: () => request<BrowserSession>("GET", "/api/v1/session") };

export const session = (): BrowserSession | undefined => queries.getQueryData(sessionQuery.queryKey);

export const mayAct = (): boolean => session()?.role === "full";
