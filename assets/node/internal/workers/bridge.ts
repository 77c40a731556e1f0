// Message ports whose other end is in another thread. A bridge stands in for that end: what it receives goes to the
// host in V8's format, and what comes from the host goes to its peer.

import { Link, type Parcel } from '../process/link.ts';
import { keyBrands } from '../types.ts';
import { unsupported } from '../unsupported.ts';
import { tags, version } from '../v8/format.ts';
import { ValueReader } from '../v8/reader.ts';
import { ValueWriter } from '../v8/writer.ts';
import { Blob, bytesOf, File } from '../web/blob.ts';
import { DOMException } from '../web/dom-exception.ts';
import { internalUse } from '../web/interface.ts';
import { End, endOf, type Message, MessagePort } from '../web/messaging.ts';

type Contents = Exclude<Message, 'close'>;

/** How an object that V8's format does not know is written: its kind, and what makes it again. */
type Recipe =
  | [kind: 'port', index: number]
  | [kind: 'exception', message: string, name: string]
  | [kind: 'blob', bytes: Uint8Array<ArrayBuffer>, type: string, name?: string, lastModified?: number];

function recipeOf(value: object, ports: MessagePort[]): Recipe {
  if (value instanceof MessagePort) return ['port', ports.indexOf(value)];
  if (value instanceof DOMException) return ['exception', value.message, value.name];
  if (value instanceof File) return ['blob', bytesOf(value), value.type, value.name, value.lastModified];
  if (value instanceof Blob) return ['blob', bytesOf(value), value.type];
  return unsupported('sending a key to another thread');
}

function follow(recipe: Recipe, ports: MessagePort[]): object {
  if (recipe[0] === 'port') return ports[recipe[1]];
  if (recipe[0] === 'exception') return new DOMException(recipe[1], recipe[2]);
  const [, bytes, type, name, lastModified] = recipe;
  return name === undefined ? new Blob([bytes], { type }) : new File([bytes], name, { type, lastModified });
}

/** The message is a clone already, so only shared memory can be refused. */
function pack({ data, ports }: Contents): [Uint8Array, Link[]] {
  const writer: ValueWriter = new ValueWriter({
    cloneError: () => unsupported('sharing a SharedArrayBuffer between threads'),
    isHostObject: (value) => value instanceof Blob || value instanceof DOMException || keyBrands.cryptoKeys.has(value),
    writeHostObject(value) {
      const recipe = recipeOf(value, ports);
      writer.varint(recipe.length);
      for (const part of recipe) writer.value(part);
    },
  });
  writer.value(data);
  // A last byte keeps the reader, which looks ahead after a buffer, from running out.
  writer.byte(tags.null);
  return [writer.release(), ports.map((port) => detach(endOf(port)))];
}

function unpack([bytes, ...handles]: Parcel): Contents {
  const ports = handles.map((handle) => portOver(new Link(handle)));
  const reader: ValueReader = new ValueReader(bytes, () =>
    follow(Array.from({ length: reader.varint() }, () => reader.value()) as Recipe, ports),
  );
  reader.version = version;
  return { data: reader.value(), ports };
}

class Bridge extends End {
  readonly link: Link;

  constructor(link: Link, peer: End) {
    super();
    this.link = link;
    this.peer = peer;
    peer.peer = this;
    link.setRef(peer.port?.hasRef() ?? false);
    link.whenReady(() => this.pull());
  }

  override receive(message: Message): void {
    if (message === 'close') this.link.close();
    else this.link.post(...pack(message));
  }

  override pull(): void {
    const { peer, link } = this;
    if (peer === undefined) return;
    let parcel = link.take();
    for (; parcel; parcel = link.take()) peer.receive(unpack(parcel));
    if (parcel === undefined) {
      link.whenReady(() => this.pull());
      return;
    }
    link.close();
    this.peer = undefined;
    peer.peer = undefined;
    peer.receive('close');
  }

  override hold(referenced: boolean): void {
    this.link.setRef(referenced);
  }
}

/** Makes an end ready to go to another thread, with the messages that wait in it. */
function detach(end: End): Link {
  const { peer } = end;
  let link: Link;
  if (peer instanceof Bridge) {
    link = peer.link;
    peer.peer = undefined;
  } else {
    const [staying, leaving] = Link.pair();
    if (peer === undefined) staying.close();
    else new Bridge(staying, peer);
    link = leaving;
  }
  end.peer = undefined;
  for (const message of end.queue.splice(0).reverse()) if (message !== 'close') link.putBack(...pack(message));
  return link;
}

export function portOver(link: Link): MessagePort {
  const end = new End();
  const port = new MessagePort(internalUse, end);
  new Bridge(link, end);
  return port;
}

/** Takes in what has reached a port from another thread, and returns whether any of it is still to be delivered. */
export function hasMessagesDue(port: MessagePort): boolean {
  const end = endOf(port);
  end.peer?.pull();
  return end.started && end.queue.length > 0;
}
