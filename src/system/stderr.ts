let stream: NodeJS.WriteStream | undefined;

/** Opens the stream on first use, since that slows a short command. A reader that has gone is no error. */
export function writeToStderr(text: string): void {
  stream ??= process.stderr.on("error", () => {});
  stream.write(text);
}
