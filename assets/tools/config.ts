// What the host says about a job: guestConfig in bridge/guest.go.

export interface ServerConfig {
  name: string;
  /** The global that the server should also be. */
  variable?: string;
  /** Absent when the host has not asked the server yet. */
  tools?: string[];
  denied?: string[];
}

export interface Config {
  servers: ServerConfig[];
  /** Whether the script is an agent's `exec`. */
  agent: boolean;
  /** The script's working folder. */
  workspace: string;
  /** The patterns of the variables that the script may read. */
  env?: string[];
  /** The error for any other variable, with {name} in place of its name. */
  envRefusal: string;
}
