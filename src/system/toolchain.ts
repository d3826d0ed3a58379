import fs from "node:fs";
import { homedir, tmpdir } from "node:os";
import { basename, dirname, isAbsolute, join } from "node:path";
import { orUnreadable } from "./disk.ts";
import type { Mount } from "./walls.ts";

const SYSTEM = [
  "/usr",
  "/bin",
  "/sbin",
  "/lib",
  "/lib32",
  "/lib64",
  "/etc",
  "/opt",
  "/sys",
  "/nix/store",
  "/gnu/store",
];

/** Root could read these. */
const SYSTEM_KEYS = ["/etc/shadow", "/etc/shadow-", "/etc/gshadow", "/etc/gshadow-", "/etc/ssh", "/etc/ssl/private"];

/** What the programs on a PATH are known to load from elsewhere in the home folder. */
const IN_HOME = [
  ...[".rustup", ".tool-versions", ".config/mise", ".local/lib", ".local/pipx"],
  ...["mise", "fnm", "pipx", "uv/python", "uv/tools", "gem"].map((name) => `.local/share/${name}`),
];

/** Each of these variables names a toolchain, or certificates that one needs. */
const NAMES_TOOLS =
  /^((JAVA|RUSTUP|ANDROID|VOLTA)_HOME|(GO|PYENV_|RBENV_|DOTNET_)ROOT|NVM_DIR|VIRTUAL_ENV|CONDA_PREFIX|SSL_CERT_(FILE|DIR)|NODE_EXTRA_CA_CERTS|\w+_CA_BUNDLE|PLAYWRIGHT_BROWSERS_PATH)$/;

/** By one of these beside it, a folder of programs is part of an installation. */
const INSTALLATION_MARKS = ["lib", "libexec", "versions", "installs", "pyvenv.cfg"];

let known: Mount[] | undefined;

/** What every confined program may read: the system, and all that this process's PATH leads to. */
export function toolchainMounts(): Mount[] {
  known ??= findToolchain();
  return known;
}

function findToolchain(): Mount[] {
  const isSystems = (path: string) => SYSTEM.some((folder) => `${path}/`.startsWith(`${folder}/`));
  const folders = (process.env.PATH ?? "").split(":").filter((folder) => isAbsolute(folder) && !isSystems(folder));
  const linked = folders.flatMap((folder) =>
    (orUnreadable(() => fs.readdirSync(folder, { withFileTypes: true })) ?? [])
      .filter((entry) => entry.isSymbolicLink())
      .map(({ name }) => join(folder, name)),
  );
  const named = Object.entries(process.env).flatMap(([name, value = ""]) => (NAMES_TOOLS.test(name) ? value : []));
  const tools = [
    ...folders.map(installationOf),
    ...[process.execPath, ...linked].flatMap(filesOfProgram),
    ...IN_HOME.map((name) => join(homedir(), name)),
    ...named,
  ].filter((path) => isAbsolute(path) && !isSystems(path) && !holdsMore(path));
  return [
    ...[...SYSTEM, ...new Set(tools)].map((path) => ({ path, access: "read" as const })),
    ...SYSTEM_KEYS.filter((path) => fs.existsSync(path)).map((path) => ({ path, access: "empty" as const })),
  ];
}

/** What must be readable for this program to run. */
export function filesOfProgram(path: string): string[] {
  const target = orUnreadable(() => fs.realpathSync(path));
  if (!target) return [];
  const folder = installationOf(dirname(target));
  return folder === dirname(target) ? [target] : [folder];
}

function installationOf(folder: string): string {
  const packages = /^.*?\/node_modules(?=\/|$)/.exec(folder)?.[0];
  const parent = dirname(folder);
  const isPart =
    /^(s?bin|shims)$/.test(basename(folder)) && INSTALLATION_MARKS.some((name) => fs.existsSync(join(parent, name)));
  return packages ?? (isPart && !holdsMore(parent) ? parent : folder);
}

/** Whether it is, or holds, a folder with much else in it. */
const holdsMore = (path: string): boolean =>
  [join(homedir(), ".local"), tmpdir(), "/run", "/var/run"].some((folder) => `${folder}/`.startsWith(join(path, "/")));
