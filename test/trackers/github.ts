import fs from "node:fs";
import path from "node:path";
import { buildClientSchema, GraphQLError, graphql } from "graphql";
import { expect, onTestFinished } from "vitest";
import { needs } from "../support/needs.ts";
import { PACKAGE } from "../support/project.ts";
import { listen, UNREADABLE } from "../support/serve.ts";

export const TOKEN = "dummy-github-token";

const published = fs.readFileSync(`${PACKAGE}/node_modules/@octokit/graphql-schema/schema.json`, "utf8");
const schema = buildClientSchema(JSON.parse(published));

/** One of GitHub's own GraphQL errors, such as NOT_FOUND. */
export function refuse(type, message) {
  throw new GraphQLError(message, { extensions: { type } });
}

/** A list as a GraphQL connection, on GitHub's terms. */
export function connection(items, { first, last, after }) {
  const size = first ?? last;
  if (!(size >= 1 && size <= 100)) throw new Error("a connection needs first or last, from 1 to 100");
  const start = last ? Math.max(0, items.length - last) : Number(after ?? 0);
  const nodes = items.slice(start, start + size);
  const end = start + nodes.length;
  return { nodes, totalCount: items.length, pageInfo: { hasNextPage: end < items.length, endCursor: String(end) } };
}

/** GraphQL gives a bot's login without its suffix. */
export const user = (login) => ({
  __typename: login.endsWith("[bot]") ? "Bot" : "User",
  login: login.replace(/\[bot\]$/, ""),
});

/** In a list, a node that the token may not see. */
export const forbidden = () =>
  new GraphQLError("Resource not accessible by personal access token", { extensions: { type: "FORBIDDEN" } });

/**
 * A GitHub with one repository, acme/app, whose queries run against GitHub's published schema. The box's `gh` sends
 * all its requests to this server's socket, whatever their host. `parts` add to `root`, `repository` and `routes`.
 */
export async function github(box, ...parts) {
  needs("gh");

  const hub = {
    /** Whose token it is. */
    viewer: "dev",
    /** Everything that has an id. */
    nodes: new Map(),
    /** Each request, with the mutation or route that it was. */
    requests: [],
    /** Issues and pull requests share their numbers. */
    lastNumber: 0,
    /** Given a request, it may return [status, body, headers] to answer with instead. */
    intercept: (_request) => undefined,
    /** Awaited when a change has been made and not yet acknowledged. */
    afterEffect: async (_name) => {},
    effects: [],
    /** With { limit, remaining, resetAtMs }, each GraphQL request costs a point of it. */
    budget: null,
    /** The other repositories, by their full names. */
    others: {},
    add(__typename, fields) {
      const node = Object.assign(fields, { __typename, id: `${__typename}_${hub.nodes.size + 1}` });
      hub.nodes.set(node.id, node);
      return node;
    },
    node: (id) => hub.nodes.get(id) ?? refuse("NOT_FOUND", `Could not resolve to a node with the global id of '${id}'`),
    comment: (login, body, more = {}) =>
      hub.add("IssueComment", { author: user(login), body, viewerDidAuthor: login === hub.viewer, ...more }),
    /** Each is [method, pattern, (match, body) => [status, body]]. */
    routes: [],
    repository: null,
    root: {
      viewer: () => user(hub.viewer),
      node: ({ id }) => hub.node(id),
      repository: ({ owner, name }) =>
        `${owner}/${name}`.toLowerCase() === "acme/app"
          ? hub.repository
          : (hub.others[`${owner}/${name}`] ??
            refuse("NOT_FOUND", `Could not resolve to a Repository with the name '${owner}/${name}'.`)),
      addComment({ input }) {
        const subject = hub.node(input.subjectId);
        const node = hub.comment(hub.viewer, input.body, { url: `${subject.url}#issuecomment-${hub.nodes.size}` });
        subject.said.push(node);
        return { commentEdge: { node } };
      },
    },
  };
  hub.repository = hub.add("Repository", {
    name: "app",
    nameWithOwner: "acme/app",
    url: "https://github.com/acme/app",
    viewerPermission: "WRITE",
  });
  for (const part of parts) part(hub, box);

  const invalid = [];
  async function answer({ method, url, body, token }) {
    if (token !== TOKEN) return [401, { message: "Bad credentials" }];
    if (!isGraphql(url)) {
      const route = hub.routes.find(([verb, pattern]) => verb === method && pattern.test(url));
      return route ? route[2](route[1].exec(url), body) : [404, { message: "Not Found" }];
    }
    const { budget } = hub;
    if (budget?.remaining === 0) return [200, { errors: [{ type: "RATE_LIMITED" }] }, headersOf(budget)];
    if (budget) budget.remaining--;
    const { query: source, variables: variableValues } = body;
    const { data, errors } = await graphql({ schema, source, variableValues, rootValue: hub.root });
    invalid.push(...(errors ?? []).filter(({ extensions }) => !extensions.type).map(({ message }) => message));
    const faults = errors?.map(({ message, path, extensions }) => ({ message, path, type: extensions.type }));
    return [200, { data, errors: faults }, budget && headersOf(budget)];
  }

  const socket = path.join(box.top, "github.sock");
  await listen({ path: socket }, async ({ method, url, headers, body }) => {
    if (isGraphql(url) && !body) return UNREADABLE;
    const mutation = /^\s*mutation[^{]*\{\s*(\w+)/.exec(body?.query ?? "")?.[1];
    const effect = isGraphql(url) ? mutation : method === "GET" ? undefined : `${method} ${url}`;
    const request = { method, url, body, effect, host: headers.host, token: headers.authorization?.split(" ")[1] };
    hub.requests.push(Object.assign(request, { atMs: performance.now() }));
    const instead = await hub.intercept(request);
    const [status, json, more] = instead ?? (await answer(request));
    if (effect && !instead && status < 300 && !json?.errors) {
      hub.effects.push(effect);
      await hub.afterEffect(effect);
    }
    return [status, json, more];
  });
  box.write(`${box.home}/.config/gh/config.yml`, `version: "1"\nhttp_unix_socket: ${socket}\n`);
  box.env.GH_TOKEN = TOKEN;
  onTestFinished(() => expect(invalid, "requests that GitHub's schema refuses").toEqual([]));
  return hub;
}

const isGraphql = (url) => /^(\/api)?\/graphql$/.test(url);

const headersOf = ({ limit, remaining, resetAtMs }) => ({
  "x-ratelimit-resource": "graphql",
  "x-ratelimit-limit": limit,
  "x-ratelimit-remaining": remaining,
  "x-ratelimit-reset": Math.ceil(resetAtMs / 1000),
});

/** Makes a remote a real bare repository that goes by this address, and returns its path. */
export function withRemote(box, name = "origin", address = "https://github.com/acme/app.git") {
  const bare = path.join(box.top, name === "origin" ? "remote.git" : `${name}.git`);
  box.git("clone", "--quiet", "--bare", ".", bare);
  box.git("remote", "add", name, address);
  box.git("config", "--global", `url.${bare}.insteadOf`, address);
  return bare;
}
