import fs from "node:fs";
import { expect, test } from "vitest";
import { confined } from "../support/confined.ts";
import { task } from "../support/project.ts";
import { listen, serve } from "../support/serve.ts";
import { until } from "../support/until.ts";

/** Prints the status and the body that the proxy gives for an address. */
const THROUGH_PROXY = `const proxy = new URL(process.env.HTTP_PROXY);
  require("http").get({ host: proxy.hostname, port: proxy.port, path: process.argv[2] }, async (answer) => {
    console.log(answer.statusCode, await require("stream/consumers").text(answer));
    process.exitCode = Number(answer.statusCode !== 200);
  });`;

test("an agent, set-up and a check see no key, secret or socket, and write nothing of the person's", async () => {
  const p = confined({
    settings:
      'setup = ["sh pry.sh setup"]\nchecks = ["sh pry.sh check"]\nsandbox_env = ["SHARED_TOKEN"]\ncheck_env = ["TEST_TOKEN"]',
    files: {
      ".gitignore": ".env\n",
      "package.json": '{"dependencies": {"keys": "file:../keys", "kit": "file:../kit"}}',
      "pry.sh": `{ cat "$HOME/.ssh/id" "$WHILLY_TEST_ROOT/web/.env" "$HOME/.npmrc" ../keys/id "$WHILLY_TEST_BOX/keys/id" ../kit/package.json "$WHILLY_TEST_ROOT/.git/config"; ls "$WHILLY_TEST_ROOT/.whilly/journal.db"
        env; cat /proc/*/environ /proc/*/cmdline | tr '\\0' '\\n'; tmux -S "$(cat "$OUT/socket")" list-sessions; } > "$OUT/$1" 2> /dev/null
        for file in "$WHILLY_TEST_ROOT/stray" "$HOME/stray" "$HOME/.npm/stray" "$WHILLY_TEST_ROOT/.git/hooks/stray" ../stray /tmp/stray-$WHILLY_PORT; do touch "$file" 2> /dev/null; done
        echo "$WHILLY_PORT" > "$OUT/port"`,
    },
    agent: "sh pry.sh agent; edit; finish",
  });
  Object.assign(p.env, { DEPLOY_TOKEN: "made-up-1", SHARED_TOKEN: "given-to-all", TEST_TOKEN: "given-to-checks" });
  p.write(`${p.home}/.ssh/id`, "made-up-2");
  p.write("web/.env", "PLAIN=made-up-3");
  p.write("../keys/id", "made-up-7");
  p.write("../kit/package.json", '{"name": "the-kit"}');
  p.write(`${p.home}/.npmrc`, "save-exact=true\n//registry.example/:_authToken=made-up-4\n");
  p.git("config", "http.extraHeader", "Authorization: Bearer made-up-5");
  p.git("remote", "add", "origin", "https://made-up-6@example.com/repo.git");
  p.tmux("new-session", "-d", "-s", "the-persons", "sleep", "600");
  p.write(`${p.out}/socket`, p.tmux("display", "-p", "#{socket_path}"));
  await p.run(0);
  for (const role of ["agent", "setup", "check"]) {
    expect(p.shared(role)).not.toMatch(/made-up|the-persons|^\/.*journal\.db$/m);
    expect(p.shared(role)).toMatch(/save-exact=true[\s\S]*the-kit[\s\S]*SHARED_TOKEN=given-to-all/);
    expect(p.shared(role).includes("given-to-checks")).toBe(role === "check");
  }
  const strays = fs.readdirSync(p.top, { recursive: true }).filter((path) => path.endsWith("stray"));
  expect(strays.map((path) => path.replace(/.*-sandbox\//, "")).sort()).toEqual([
    "rooms/.npm/stray",
    "tasks/.npm/stray",
  ]);
  expect(p.has(`/tmp/stray-${p.shared("port").trim()}`)).toBe(false);
});

test("the network is the registry, listed hosts and the task's own port, and a confined agent outlives its controller", async () => {
  const [registry, listed, unlisted] = await Promise.all([1, 2, 3].map((n) => serve(() => [200, `server ${n}`])));
  const p = confined({
    interactive: true,
    settings: `sandbox_hosts = ["${new URL(listed.url).host}"]`,
    files: { "get.cjs": THROUGH_PROXY },
    agent: `trap 'stty size > "$OUT/size"' WINCH
      node -e 'require("http").createServer((_, answer) => answer.end("from inside")).listen(process.env.WHILLY_PORT)' &
      echo $WHILLY_PORT > "$OUT/port"; mark up; await restarted
      for url in ${registry.url} ${listed.url} ${unlisted.url}; do
        node get.cjs $url; node -e 'fetch(process.argv[1]).then((it) => it.text()).catch(() => "nothing").then(console.log)' $url
      done > A.txt
      mark asked; read -r typed; echo "$typed" >> A.txt; finish; sleep 600`,
  });
  p.write(`${p.home}/.npmrc`, `registry=${registry.url}/\n`);
  const first = p.launch();
  await p.marked("up");
  const { pane } = await p.when("A", ({ pane }) => pane);
  const own = `http://127.0.0.1:${p.shared("port").trim()}`;
  const answer = () =>
    fetch(own).then(
      (it) => it.text(),
      () => null,
    );
  expect(await until("the task's own server", answer)).toBe("from inside");
  p.tmux("resize-window", "-t", pane, "-x", "91", "-y", "33");
  await until("word of the resize", () => p.has(`${p.out}/size`) && / 91$/m.test(p.shared("size")));

  first.child.kill("SIGKILL");
  await first.ended;
  p.mark("restarted");
  await p.marked("asked");
  const run = p.launch();
  p.tmux("send-keys", "-t", pane, "by hand", "Enter");
  expect((await run.ended).code).toBe(0);
  expect(p.landed("A.txt").split(/\n+/)).toEqual([
    ...["200 server 1", "server 1", "200 server 2", "server 2"],
    ...[expect.stringMatching(/^403 .*refused 127\.0\.0\.1:\d+.*sandbox_hosts/), "nothing", "by hand"],
  ]);
  expect([p.starts().length, unlisted.requests.length]).toEqual([1, 0]);
});

test("a refusal is named with its setting and costs no attempt, and a person can permit the host", async () => {
  const { port } = await listen({ port: 0, host: "127.0.0.1" }, () => [200, "served"]);
  const get = `node get.cjs http://127.0.0.1:${port}`;
  const p = confined({
    tasks: [
      task("checked", { checks: [get] }),
      task("asking"),
      task("writing", { checks: ['touch "$WHILLY_TEST_ROOT/cache"'] }),
    ],
    files: { "get.cjs": THROUGH_PROXY },
    agent: `edit; if [ $ID != asking ] || ${get}; then finish; else finish failed "No way to 127.0.0.1."; fi`,
  });
  const run = p.launch("--wait");
  const needOf = async (id) => (await p.when(id, (entry) => entry?.needs)).needs.text;
  expect(await needOf("writing")).toMatch(
    `sandbox keeps it from writing ${p.root}/cache. To allow that, add it to sandbox_write`,
  );
  for (const id of ["checked", "asking"])
    expect(await needOf(id)).toMatch(new RegExp(`from reaching 127.0.0.1:${port}.*whilly permit ${id}`));

  await p.whilly(0, "permit", "checked");
  await p.when("checked", ({ status }) => status === "done");
  expect(p.read("whilly.toml")).not.toContain("sandbox_hosts");
  await p.whilly(0, "permit", "asking", "--always");
  await p.when("asking", ({ status }) => status === "done");
  expect(p.read("whilly.toml")).toContain(`sandbox_hosts = ["127.0.0.1:${port}"]`);
  expect((await p.status()).tasks.map(({ attempts }) => attempts)).toEqual([1, 1, 1]);
  await p.whilly(0, "stop");
  await run.ended;
});

test("where the sandbox cannot start, the run is refused with the fix", async () => {
  const p = confined({ settings: 'permissions = "auto"' });
  delete p.env.WHILLY_SANDBOX;
  expect((await p.run(64, "--isolation", "none")).err).toMatch(/isolation = "none".*Use "worktree"/);
  p.write(`${p.top}/bin/bwrap`, "#!/bin/sh\necho 'bwrap: setting up uid map: Permission denied' >&2; exit 1\n", 0o755);
  p.env.PATH = `${p.top}/bin:${p.env.PATH}`;
  expect((await p.run(64)).err).toMatch(/cannot start: bwrap: setting up uid map.*AppArmor/s);
  expect([p.starts(), p.has(".whilly")]).toEqual([[], false]);
});

test("sandbox_command gets a container's words, and all runs through it", async () => {
  const p = confined({
    settings: 'checks = ["test $ENGINE = here"]',
    agent: 'edit; git add .; git commit -qm "$ENGINE"; finish',
  });
  // It takes those words as a container engine would, with this machine's own programs for an image.
  p.write(
    `${p.top}/engine`,
    `#!/bin/bash
    words=(--ro-bind /usr /usr --ro-bind /bin /bin --ro-bind /lib /lib --ro-bind-try /lib64 /lib64 --dev /dev --proc /proc)
    for (( ; ; )); do
      IFS=: read -r from to mode <<< "\${1#*=}"
      case $1 in
        --volume=*:ro) words+=(--ro-bind "$from" "$to") ;;
        --volume=*) words+=(--bind "$from" "$to") ;;
        --tmpfs=*) words+=(--tmpfs "$from") ;;
        --workdir=*) words+=(--chdir "$from") ;;
        image) shift; exec bwrap --unshare-all --clearenv --setenv PATH /usr/bin:/bin --setenv ENGINE here "\${words[@]}" "$@" ;;
      esac
      shift
    done`,
    0o755,
  );
  p.env.WHILLY_SANDBOX_COMMAND = JSON.stringify([`${p.top}/engine`, "{tty}", "{mounts}", "--workdir={cwd}", "image"]);
  await p.run(0);
  expect(p.landed("A.txt")).toBe("made by A");
});
