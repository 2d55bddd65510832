// Moving a file in pieces, a few at a time, so that keys and the screen get through in between.

const IN_FLIGHT = 4;

async function inPieces(channel, size, move, report) {
  const flying = [];
  for (let offset = 0; offset < size || flying.length; offset += channel.chunk) {
    if (offset < size) {
      const { done } = await move(offset, Math.min(channel.chunk, size - offset));
      done.catch(() => {}); // It is awaited below, in its turn.
      flying.push(done);
    }
    if (flying.length >= IN_FLIGHT || offset >= size) await flying.shift();
    report(Math.min(offset / size, 1));
  }
}

/** The file as `parts`, and its `size`. With `most`, only its beginning, to be looked at. */
export async function read(channel, path, report, most) {
  const first = await channel.ask({ op: "read", path, size: 0 });
  if (!most && first.size > first.largest) throw new Error(`${path} is over the limit of 1 GB. Use scp or rsync.`);
  const parts = [];
  const keep = ({ body }) => parts.push(most ? body : new Blob([body]));
  const stamp = most ? "" : first.stamp;
  const move = (offset, size) => ({ done: channel.ask({ op: "read", path, offset, size, stamp }).then(keep) });
  await inPieces(channel, Math.min(first.size, most ?? Infinity), move, report);
  return { parts, size: first.size };
}

export async function write(channel, path, file, replace, report) {
  await file.slice(0, 1).arrayBuffer(); // A dropped folder fails here, also where its size is given as 0.
  await channel.ask({ op: "upload", path, size: file.size, replace });
  const move = async (offset, size) => {
    const bytes = new Uint8Array(await file.slice(offset, offset + size).arrayBuffer());
    return { done: channel.ask({ op: "chunk", path }, bytes) };
  };
  try {
    await inPieces(channel, file.size, move, report);
    await channel.ask({ op: "finish", path });
  } catch (error) {
    channel.ask({ op: "cancel" }).catch(() => {});
    throw error;
  }
}
