// Starts the page.

import { render } from "preact";
import { App, SignedOut } from "./app";
import { applyTheme } from "./parts/header";
import { startRouter } from "./router";
import { signIn } from "./server/api";
import { loadCatalog } from "./server/session";

applyTheme();
// A link that is pasted into an open tab changes only the fragment.
addEventListener("hashchange", () => /^#(token|ticket)=/.test(location.hash) && location.reload());
try {
  await signIn();
  await loadCatalog();
  startRouter();
  render(<App />, document.body);
} catch {
  render(<SignedOut />, document.body);
}
