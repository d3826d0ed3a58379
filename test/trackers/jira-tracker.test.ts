import { expect, test, vi } from "vitest";
import { saveImport } from "../../src/backlog/imported.ts";
import { loadSettings } from "../../src/config/settings.ts";
import { Jira } from "../../src/trackers/jira/client.ts";
import { readTicket, taskFor } from "../../src/trackers/jira/ticket.ts";
import { jiraTracker } from "../../src/trackers/jira/tracker.ts";
import { project } from "../support/project.ts";
import { serve } from "../support/serve.ts";
import { doc, jira, RESOLUTION } from "./jira.ts";

/** By origin: the loopback server that stands in for it. A request for any other name fails, and goes nowhere. */
const standIns = vi.hoisted(() => new Map());
vi.mock("../../src/system/http.ts", async (original) => {
  const { http } = await original();
  return {
    async http(service, url, options) {
      const { origin, hostname } = new URL(url);
      if (hostname !== "127.0.0.1" && !standIns.has(origin)) throw new Error(`Nothing stands in for ${origin}`);
      return http(service, url.replace(origin, standIns.get(origin) ?? origin), options);
    },
  };
});

async function rig(settings, fields) {
  const p = project({ settings: `[jira]\nenabled = true\n${settings}` });
  const site = await jira(p, fields);
  const load = () => loadSettings(p.root, {}, p.env).settings;
  return { p, site, tracker: () => jiraTracker(p.root, load()), open: () => Jira.open(p.root, load()) };
}

test.each([
  ["a service desk", { projectTypeKey: "service_desk" }, "", []],
  ["a project of unknown type", undefined, "", []],
  ["a software project", { projectTypeKey: "software" }, "", ["Waiting for Customer", "Cancelled"]],
  ["a desk that maps it", { projectTypeKey: "service_desk" }, 'status_mapping.skipped = "Cancelled"', ["Cancelled"]],
])("a task that waits or is skipped, on %s", async (_, project, settings, way) => {
  const { site, tracker } = await rig(settings, { project });
  for (const status of ["human_loop", "skipped"]) await tracker().move("ABC-1", status);
  expect(site.way).toEqual(way);
});

test("fields are written as a person would, and go only to the screens that have them", async () => {
  const { site, tracker } = await rig(
    `[jira.transition_fields]
Resolution = "Fixed"
"fix versions" = 2.4
customfield_2 = "By whilly"
Points = "3"
Due = 2030-01-31
Assignee = "5b10ac8d82e05b22cc7d4ef5"
Place = { value = "EU" }
Comment = "Hello"
[jira.transition_fields.skipped]
resolution = "won't do"`,
    { project: { projectTypeKey: "software" } },
  );
  const versions = { operations: ["set", "add"], schema: { type: "array" }, allowedValues: [{ id: "9", name: "2.4" }] };
  site.screens.Cancelled = { resolution: RESOLUTION };
  site.screens.Done = {
    resolution: RESOLUTION,
    fixVersions: { name: "Fix versions", ...versions },
    customfield_2: { name: "Cause", schema: { type: "string", custom: "customfieldtypes:textarea" } },
    customfield_3: { name: "Points", schema: { type: "number" } },
    customfield_4: { name: "Place", schema: { type: "option-with-child" } },
    duedate: { name: "Due", schema: { type: "date" } },
    assignee: { name: "Assignee", schema: { type: "user" } },
    comment: { name: "Comment" },
  };
  await tracker().move("ABC-1", "skipped");
  expect(site.filled).toEqual({ fields: { resolution: { id: "2" } } });
  await tracker().move("ABC-1", "in_progress");
  expect(site.filled).toEqual({});
  await tracker().close("ABC-1");
  expect(site.filled).toEqual({
    fields: {
      resolution: { id: "1" },
      customfield_2: { ...doc("By whilly"), version: 1 },
      customfield_3: 3,
      customfield_4: { value: "EU" },
      duedate: "2030-01-31",
      assignee: { accountId: "5b10ac8d82e05b22cc7d4ef5" },
    },
    update: { fixVersions: [{ add: { id: "9" } }] },
  });
});

const SITE = "https://acme.atlassian.net";
const GATEWAY = "https://api.atlassian.com/ex/jira/c10ud-1d";

/** A Cloud whose ticket is behind the gateway. The site itself answers as `atSite` says. */
async function cloud(address, atSite) {
  const rigged = await rig("");
  const front = await serve(({ url }) => (url === "/_edge/tenant_info" ? [200, { cloudId: "c10ud-1d" }] : atSite(url)));
  rigged.site.intercept = (request) => {
    const [, path] = request.url.split(new URL(GATEWAY).pathname);
    request.url = path;
    return path.endsWith("/serverInfo") ? [200, { baseUrl: SITE }] : undefined;
  };
  standIns.clear();
  standIns.set(new URL(address).origin, front.url).set(new URL(GATEWAY).origin, rigged.site.url);
  rigged.p.env.JIRA_SERVER_URL = address;
  return { ...rigged, front };
}

const TICKET = [200, { key: "ABC-1", fields: { status: { name: "To Do" } } }];
const unlessMyself = (answer) => (url) => (url.endsWith("/myself") ? [401, ""] : answer);

test.each([
  ["a site that refuses it", SITE, () => [401, ""]],
  ["a site that hides the ticket", SITE, unlessMyself([404, { errorMessages: ["Issue does not exist"] }])],
  ["a site that shows the ticket to anyone", SITE, unlessMyself(TICKET)],
  ["the gateway", GATEWAY, null],
])("a scoped token works with the address of %s, and links lead to the site", async (_, address, atSite) => {
  const { site, front, tracker, open } = await cloud(address, atSite);
  expect((await readTicket(await open(), "ABC-1")).url).toBe(`${SITE}/browse/ABC-1`);
  await tracker().close("ABC-1");
  expect(site.way).toEqual(["Done"]);
  expect(front.requests.filter(({ url, auth }) => auth && url.startsWith("/_edge"))).toEqual([]);
});

test("the gateway gets no token that a site accepts, and none of a server that is not Cloud's", async () => {
  const accepting = await cloud(SITE, () => TICKET);
  await readTicket(await accepting.open(), "ABC-1");
  const own = await cloud("https://acme.atlassian.net.example.com", () => [401, ""]);
  await expect(readTicket(await own.open(), "ABC-1")).rejects.toThrow(/refused the login/);
  expect([accepting.site.requests, own.site.requests]).toEqual([[], []]);
});

test("a token that lacks a scope is told which it needs", async () => {
  const { site, tracker } = await cloud(GATEWAY);
  site.intercept = () => [401, { code: 401, message: "Unauthorized; scope does not match" }];
  await expect(tracker().close("ABC-1")).rejects.toThrow(/lacks a scope.*write:jira-work/);
});

test("a task that links to the gateway gets the site's link, and no twin", async () => {
  const { p, open } = await cloud(GATEWAY);
  const ticket = await readTicket(await open(), "ABC-1");
  for (const url of [`${GATEWAY}/browse/ABC-1`, ticket.url])
    saveImport(`${p.root}/jira.json`, "jira.json", { head: {}, tasks: [taskFor({ ...ticket, url }).task] });
  expect(JSON.parse(p.read("jira.json")).tasks).toMatchObject([{ jira_url: `${SITE}/browse/ABC-1` }]);
});
