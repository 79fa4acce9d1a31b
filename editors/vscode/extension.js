"use strict";

const { workspace } = require("vscode");
const { LanguageClient } = require("vscode-languageclient/node");

/** @type {LanguageClient | undefined} */
let client;

/** @param {import("vscode").FileSystemWatcher} fileEvents */
function start(fileEvents) {
  const settings = workspace.getConfiguration("skerry");
  client = new LanguageClient(
    "skerry",
    "Skerry",
    { command: settings.get("path"), args: ["lsp", ...settings.get("arguments")] },
    {
      documentSelector: ["file", "untitled"].map((scheme) => ({ scheme, language: "skerry" })),
      initializationOptions: { programs: settings.get("programs") },
      synchronize: { fileEvents },
    },
  );
  // The client shows why it could not start. A change of the settings then tries again.
  return client.start().catch(() => {});
}

exports.deactivate = () => (client?.isRunning() ? client.stop() : undefined);

/** @param {import("vscode").ExtensionContext} context */
exports.activate = (context) => {
  const watcher = workspace.createFileSystemWatcher("**/*.{rules,isle}");
  context.subscriptions.push(
    watcher,
    workspace.onDidChangeConfiguration(async (change) => {
      if (!change.affectsConfiguration("skerry")) return;
      await exports.deactivate();
      await start(watcher);
    }),
  );
  return start(watcher);
};
