/** What starts a sandbox can be seen from inside it, so it gets no variables but these. */
export const isForStarter = (name: string): boolean =>
  /^(PATH|HOME|TERM|WHILLY_(TERMINAL|COPY)|XDG_RUNTIME_DIR|(DOCKER|CONTAINER)_(HOST|CONTEXT|CONFIG))$/.test(name);
