// Plugins for esbuild that take work out of each start. The source means the same without them.

/** Slow to load, and not needed by every start. Only their functions and classes can be imported. */
const DEFERRED =
  /^(@marcbachmann\/cel-js|ignore|string-width|unbash|yaml|node:(child_process|crypto|http|https|readline))$/;

/** Puts a stand-in for each function, which loads the real one when it is called. It is no use with `instanceof`. */
const loadedOnFirstCall = {
  name: "loaded-on-first-call",
  setup(build) {
    build.onResolve({ filter: DEFERRED }, ({ path, importer }) =>
      /\.ts$|node_modules[\\/]commander[\\/]/.test(importer) ? { path, namespace: "deferred" } : undefined,
    );
    build.onLoad({ filter: /./, namespace: "deferred" }, async ({ path }) => {
      const exported = Object.entries(await import(path));
      const standIns = exported
        .filter(([name, value]) => typeof value === "function" && name !== "module.exports")
        .map(([name], n) => {
          const real = `require("${path}").${name}${name === "default" ? ` ?? require("${path}")` : ""}`;
          return `function f${n}(...args) { const real = ${real}; return new.target ? new real(...args) : real(...args) }
            export { f${n} as ${name} };`;
        });
      return { contents: standIns.join("\n"), resolveDir: __dirname };
    });
  },
};

/** Leaves out every other command's code. */
const onlyFor = (command) => ({
  name: "only-for",
  setup(build) {
    build.onResolve({ filter: /\.ts$/ }, ({ path, kind, importer }) =>
      kind === "dynamic-import" && /cli[\\/](main|menu[\\/][\w-]+)\.ts$/.test(importer) && path !== `../${command}.ts`
        ? { external: true }
        : undefined,
    );
  },
});

module.exports = { onlyFor, loadedOnFirstCall };
