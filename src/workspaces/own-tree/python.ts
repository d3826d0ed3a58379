import fs from "node:fs";
import { dirname, join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import * as z from "zod";
import { isInside } from "../../config/places.ts";
import { UserError } from "../../core/errors.ts";
import { shellWord } from "../../core/text.ts";
import { disk, lstat, orUnreadable } from "../../system/disk.ts";
import { exec, findProgram } from "../../system/exec.ts";
import { jsonIn, readJson } from "../../system/json.ts";
import type { Redirection } from "./redirection.ts";

const PROJECT_FILES = ["pyproject.toml", "setup.py", "setup.cfg", "requirements.txt"];
const MAX_SCRIPT_BYTES = 64 * 1024;
/** Python reads these files in the order of their names, and the others may import from the folders in this one. */
const PATH_FILE = "00-whilly.pth";

/** The `.pth` files, and the modules through which an editable install finds its source. */
export const IMPORT_HOOK = /\.pth$|^_.*\.py$/;

const PROBE = `import sys
del sys.path[0]
import json, site, sysconfig
user = [site.getusersitepackages()] if site.ENABLE_USER_SITE else []
print(json.dumps({
  "executable": sys.executable, "prefix": sys.prefix, "isVenv": sys.prefix != sys.base_prefix,
  "sites": user + site.getsitepackages(),
  "scripts": [sysconfig.get_path("scripts")] + ([site.getuserbase() + "/bin"] if user else []),
}))`;

const factsSchema = z.object({
  executable: z.string(),
  prefix: z.string(),
  isVenv: z.boolean(),
  sites: z.array(z.string()),
  scripts: z.array(z.string()),
});

const directUrl = z.object({ url: z.string(), dir_info: z.object({ editable: z.boolean().optional() }) });

/** Null if there is none that starts. */
export async function pythonAt(program: string, root: string): Promise<Python | null> {
  const env = { PYTHONDONTWRITEBYTECODE: "1", PYTHONSAFEPATH: undefined };
  const { out } = await exec(program, ["-c", PROBE], { cwd: root, env, timeoutMs: 60_000 });
  const facts = factsSchema.safeParse(jsonIn(out.trim().split("\n").at(-1) ?? "")).data;
  return facts ? new Python(facts) : null;
}

/** The Python that a check would start, if it is an activated environment's or the project is in Python. */
export async function activePython(root: string): Promise<Python | null> {
  const programs = ["python", "python3"].flatMap((name) => findProgram(name, root) ?? []);
  const inVenv = programs.find((program) => fs.existsSync(join(dirname(dirname(program)), "pyvenv.cfg")));
  const tops = [".", ...disk.list(root).filter((name) => name[0] !== "." && lstat(join(root, name))?.isDirectory())];
  const isInPython = tops.some((top) => PROJECT_FILES.some((name) => fs.existsSync(join(root, top, name))));
  const program = inVenv ?? (isInPython ? programs[0] : undefined);
  return program ? pythonAt(program, root) : null;
}

/** A Python of the person's, with the packages that they have installed for it. */
export class Python {
  constructor(private readonly facts: z.output<typeof factsSchema>) {}

  /**
   * Makes a virtual environment, unless it is there, that has all of these packages, and in which an editable install
   * of the checkout is one of the workspace. What is installed into it stays in it.
   */
  async layOver(venv: string, redirection: Redirection): Promise<void> {
    if (fs.existsSync(join(sitePackagesOf(venv), PATH_FILE))) return;
    const { executable, sites } = this.facts;
    const { code, err } = await exec(executable, ["-m", "venv", "--clear", "--without-pip", venv], { cwd: "/" });
    if (code !== 0) {
      throw new UserError(
        `${executable} cannot make the virtual environment that keeps checks from importing your checkout: ${err}`,
      );
    }
    const site = sitePackagesOf(venv);
    for (const from of sites.toReversed()) this.#copyImportHooks(from, site, redirection);
    this.#copyScripts(join(venv, "bin"));
    fs.writeFileSync(join(site, PATH_FILE), `${sites.join("\n")}\n`);
  }

  /** An environment that set-up makes in the place of the person's comes first. */
  variables(path: string, redirection: Redirection): Record<string, string> {
    const { prefix, isVenv } = this.facts;
    const own = redirection.path(prefix);
    const folders = [...(isVenv && own !== prefix ? [own] : []), redirection.venv];
    const variables = { PATH: [...folders.map((folder) => join(folder, "bin")), path].join(":") };
    // Told of no environment, a package manager keeps one of its own for each folder.
    if (!process.env.VIRTUAL_ENV) return variables;
    const made = folders.find((folder) => fs.existsSync(join(folder, "pyvenv.cfg")));
    return { ...variables, VIRTUAL_ENV: made ?? redirection.venv };
  }

  /** Why a check would import a copy of the checkout that was once installed, and not the workspace. */
  staleInstall({ root, folder, venv }: Redirection): string | null {
    if (disk.list(folder).some((name) => fs.existsSync(join(folder, name, "pyvenv.cfg")))) return null;
    const installsIn = (site: string) => disk.list(site).filter((name) => name.endsWith(".dist-info"));
    const projectOf = (name: string) => name.replace(/-.*/, "");
    const reinstalled = installsIn(sitePackagesOf(venv)).map(projectOf);
    for (const site of this.facts.sites) {
      for (const name of installsIn(site).filter((it) => !reinstalled.includes(projectOf(it)))) {
        const origin = readJson(join(site, name, "direct_url.json"), directUrl);
        const source = origin && !origin.dir_info.editable && orUnreadable(() => fileURLToPath(origin.url));
        if (!source || !isInside(root, source)) continue;
        return (
          `${site} has a copy of ${projectOf(name)} from your checkout, which a check would test in place of the ` +
          `task's work. Install it with pip install -e, or add "pip install ." to setup.`
        );
      }
    }
    return null;
  }

  #copyImportHooks(from: string, to: string, redirection: Redirection): void {
    const { prefix, isVenv } = this.facts;
    // The environment may itself lie in the checkout.
    const turn = (text: string) =>
      isVenv
        ? text
            .split(prefix)
            .map((part) => redirection.text(part))
            .join(prefix)
        : redirection.text(text);
    const turnLine = (line: string) => {
      if (/^(import\s|#|\s*$)/.test(line)) return turn(line);
      const path = resolve(from, line.trim());
      return isVenv && isInside(prefix, path) ? path : redirection.path(path);
    };
    for (const name of disk.list(from).filter((it) => IMPORT_HOOK.test(it))) {
      const text = disk.read(join(from, name)) ?? "";
      const turned = name.endsWith(".pth") ? text.split(/\r?\n/).map(turnLine).join("\n") : turn(text);
      if (name.endsWith(".pth") || turned !== text) fs.writeFileSync(join(to, name), turned);
    }
  }

  /** A script such as `pytest` names its Python by its whole path. */
  #copyScripts(bin: string): void {
    const { executable, scripts, isVenv } = this.facts;
    const python = join(dirname(executable), "python");
    for (const folder of scripts) {
      for (const name of disk.list(folder).filter((it) => !lstat(join(bin, it)))) {
        const file = join(folder, name);
        const text = orUnreadable(() => (disk.size(file) <= MAX_SCRIPT_BYTES ? disk.read(file) : null)) ?? "";
        const isScript =
          text.startsWith(`#!${python}`) || (text.startsWith("#!/bin/sh\n'''exec'") && text.includes(python));
        if (isScript) fs.writeFileSync(join(bin, name), startedBy(join(bin, "python"), text), { mode: 0o755 });
        else if (isVenv) fs.symlinkSync(file, join(bin, name));
      }
    }
  }
}

/** A `#!` line takes no space in its path, and only so many characters. This form is read by the shell and by Python. */
const startedBy = (python: string, script: string): string =>
  `#!/bin/sh\n'''exec' ${shellWord(python)} "$0" "$@"\n' '''\n${script.replace(/^#!.*\n('''exec'.*\n' '''\n)?/, "")}`;

export const sitePackagesOf = (venv: string): string =>
  join(venv, "lib", disk.list(join(venv, "lib"))[0] ?? "", "site-packages");
