import { Channel, overSocket } from "./channel.js";
import { Files } from "./files.js";
import { overPeer } from "./peer.js";
import { Screen } from "./screen.js";

const ENDED = "The connection has ended: Helpwo was stopped, the window was closed, or the network dropped.";
const [curtain, why, again] = ["curtain", "why", "again"].map((id) => document.getElementById(id));

function end(reason) {
  if (again.hidden) why.textContent = reason;
  curtain.hidden = again.hidden = false;
}

const channel = new Channel();
const screen = new Screen(channel);
again.onclick = () => location.reload();
channel.handlers.ended = (news) => end(news.why ?? ENDED);
channel.handlers.asked = (_, body) => {
  const [kind, { url }] = JSON.parse(new TextDecoder().decode(body));
  if (kind === "open_url" && /^https?:/i.test(url)) open(url, "_blank", "noopener,noreferrer");
};
try {
  await (document.body.dataset.way === "peer" ? overPeer : overSocket)(channel);
  curtain.hidden = true;
  screen.start();
  // Ctrl+W deletes a word in a shell, and closes the tab here.
  addEventListener("beforeunload", (event) => curtain.hidden && event.preventDefault());
  new Files(channel, () => screen.terminal.focus());
} catch (error) {
  end(error.message);
}
