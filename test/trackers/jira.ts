import { serve } from "../support/serve.ts";

export const TOKEN = "dummy-jira-token";
const STATUSES = {
  "To Do": "new",
  "In Progress": "indeterminate",
  "Code Review": "indeterminate",
  "Waiting for Customer": "indeterminate",
  Cancelled: "done",
  Done: "done",
};
const MOST_IN_A_PAGE = 2;

export const node = (type, ...content) => ({
  type,
  content: content.map((it) => (it.type ? it : { type: "text", text: it })),
});
export const doc = (...lines) => node("doc", ...lines.map((line) => (line.type ? line : node("paragraph", line))));

export const RESOLUTION = {
  name: "Resolution",
  required: true,
  schema: { type: "resolution", system: "resolution" },
  allowedValues: [
    { id: "1", name: "Fixed" },
    { id: "2", name: "Won't Do" },
  ],
};

const faultsOn = (screen, given) => [
  ...Object.keys(given).flatMap((id) => (screen[id] ? [] : [[id, `Field '${id}' is not on the appropriate screen.`]])),
  ...Object.entries(screen).flatMap(([id, it]) => (it.required && !given[id] ? [[id, `${it.name} is required.`]] : [])),
];

/** A Jira with one ticket, ABC-1. Data Center lives under a path, and has neither version 3 nor a paged changelog. */
export async function jira(box, { dataCenter = false, ...fields } = {}) {
  const statusNamed = (name) => ({ name, statusCategory: { key: STATUSES[name] } });
  const site = {
    fields: { summary: "Wrong total", issuetype: { name: "Bug" }, status: statusNamed("To Do"), ...fields },
    comments: [],
    /** The comments that a service desk would show to its customer. */
    shared: [],
    /** By the status that a transition leads to: its fields, as Jira describes them. */
    screens: {},
    /** What the last transition set. */
    filled: null,
    links: [],
    way: [],
    intercept: (_request) => undefined,
    afterEffect: async () => {},
    put(name) {
      site.fields.status = statusNamed(name);
    },
    say: (body) =>
      site.comments.push({ id: String(100 + site.comments.length), author: { displayName: "Reporter" }, body }),
  };
  const changes = ["1", "2", "3"].map((id) => ({ id }));
  const transitions = Object.keys(STATUSES).map((name, id) => ({
    id: String(id),
    name: `Go to ${name}`,
    to: statusNamed(name),
  }));

  async function answer({ method, url, auth, body }) {
    const { pathname, searchParams } = new URL(url, "http://jira");
    const [, key, part = ""] =
      (dataCenter
        ? /^\/jira\/rest\/api\/2\/issue\/([\w-]+)\/?(\w+)?$/
        : /^\/rest\/api\/3\/issue\/([\w-]+)\/?(\w+)?$/
      ).exec(pathname) ?? [];
    if (!key) return [302, "", { location: "/login.jsp" }];
    const missing = { errorMessages: ["Issue does not exist or you do not have permission to see it."] };
    if (auth !== (dataCenter ? `Bearer ${TOKEN}` : `Basic ${btoa(`dev@example.com:${TOKEN}`)}`))
      return dataCenter ? [401, ""] : [404, missing, { "x-seraph-loginreason": "AUTHENTICATED_FAILED" }];
    if (key !== "ABC-1") return [404, missing];
    if (method === "POST") {
      if (part === "comment" && (typeof body.body === "string") !== dataCenter)
        return [400, { errors: { comment: "Not valid" } }];
      if (part === "comment") {
        site.say(body.body);
        if (!body.properties?.some(({ key, value }) => key === "sd.public.comment" && value.internal === true))
          site.shared.push(body.body);
      } else {
        const { transition, ...filled } = body;
        const { to } = transitions[transition.id];
        const errors = faultsOn(site.screens[to.name] ?? {}, { ...filled.fields, ...filled.update });
        if (errors.length > 0) return [400, { errorMessages: [], errors: Object.fromEntries(errors) }];
        site.filled = filled;
        site.fields.status = to;
        site.way.push(site.fields.status.name);
      }
      await site.afterEffect(part);
      return [part === "comment" ? 201 : 204, ""];
    }
    const startAt = Number(searchParams.get("startAt"));
    const page = (name, all) => ({ startAt, total: all.length, [name]: all.slice(startAt, startAt + MOST_IN_A_PAGE) });
    const found = {
      "": {
        key,
        fields: site.fields,
        names: { customfield_1: "Acceptance Criteria" },
        changelog: { histories: changes },
      },
      comment: page("comments", site.comments),
      changelog: !dataCenter && page("values", changes),
      remotelink: site.links.map((link) => ({ object: { url: link } })),
      transitions: {
        transitions: transitions.map((it) =>
          searchParams.get("expand") === "transitions.fields" ? { ...it, fields: site.screens[it.to.name] ?? {} } : it,
        ),
      },
    }[part];
    return found ? [200, found] : [404, "<html>"];
  }

  const { url, requests } = await serve((request) => site.intercept(request) ?? answer(request));
  const login = dataCenter ? { JIRA_AUTH_SCHEME: "bearer" } : { JIRA_USERNAME: "dev@example.com" };
  Object.assign(box.env, { JIRA_SERVER_URL: url + (dataCenter ? "/jira/" : ""), JIRA_API_TOKEN: TOKEN, ...login });
  return Object.assign(site, { url, requests });
}
