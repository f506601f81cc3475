// The programs that a test file runs, in a directory of their own. None outlives the file.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";

export const DEADLINE_MS = 30_000;

/** The first truthy value that `probe` gives. */
export async function until(what, probe) {
  const deadline = Date.now() + DEADLINE_MS;
  while (Date.now() < deadline) {
    const found = await probe();
    if (found) return found;
    await sleep(50);
  }
  assert.fail(`timed out waiting for ${what}`);
}

export class Processes {
  /** How to kill each, by its name. */
  #running = new Map();
  dir;

  async prepare() {
    assert.ok(process.env.SEATWATCH_BIN, "set SEATWATCH_BIN to the path of the seatwatch binary");
    this.dir = await mkdtemp(join(tmpdir(), "seatwatch-console-"));
  }

  /**
   * Waits for `announcement` in the program's output, and gives its first group.
   * @param options Those of `spawn`, and the `fatal` signal.
   */
  async start(name, [program, ...args], announcement, { fatal = "SIGKILL", ...options } = {}) {
    // With none of the caller's variables, which could override the settings or name a proxy.
    const child = spawn(program, args, { cwd: this.dir, env: {}, ...options });
    await once(child, "spawn");
    const kill = () => child.kill(fatal) && once(child, "exit");
    this.#running.set(name, kill);
    process.once("exit", kill);
    child.once("exit", () => process.off("exit", kill));
    let log = "";
    for (const stream of [child.stdout, child.stderr]) stream.on("data", (text) => (log += text));
    const found = await until(`${name} to start`, () => {
      assert.equal(child.exitCode, null, `${name} stopped:\n${log}`);
      return log.match(announcement);
    });
    return found[1];
  }

  /** Gives its URL. */
  startSimulator() {
    const args = ["sim", "--listen", "127.0.0.1:0", "--returns", "0"];
    return this.start("sim", [binary(), ...args], /railway\s+(http:\S+)\s/);
  }

  /** Serves the settings in `ID.toml`, and gives its URL once it is ready. */
  async startNode(id) {
    const args = ["serve", "--config", `${id}.toml`];
    const url = await this.start(id, [binary(), ...args], /listens on (http:\S+)\s/);
    await until(`node ${id} to be ready`, async () => (await fetch(`${url}/readyz`)).ok);
    return url;
  }

  async kill(name) {
    await this.#running.get(name)();
    this.#running.delete(name);
  }

  async stop() {
    for (const name of [...this.#running.keys()].reverse()) await this.kill(name);
    if (this.dir) await rm(this.dir, { recursive: true, force: true });
  }
}

const binary = () => resolve(process.env.SEATWATCH_BIN);
