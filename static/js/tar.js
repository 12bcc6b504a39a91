// Packs files as a gzipped tar, since a browser cannot send a folder.
const BLOCK = 512;
const encoder = new TextEncoder();

function header(name, size, type) {
  const block = new Uint8Array(BLOCK);
  const write = (offset, text) => block.set(encoder.encode(text), offset);
  block.set(name.subarray(0, 100));
  write(100, "0000644");
  write(124, size.toString(8).padStart(11, "0"));
  write(148, " ".repeat(8) + type);
  write(257, "ustar  ");
  write(148, block.reduce((sum, byte) => sum + byte).toString(8).padStart(6, "0") + "\0");
  return block;
}

const padding = (size) => new Uint8Array((BLOCK - (size % BLOCK)) % BLOCK);

export async function pack(folder, files) {
  const parts = [];
  for (const { path, file } of files) {
    const name = encoder.encode(`${folder}/${path}`);
    // GNU tar's way to give a name that does not fit its header.
    if (name.length > 100) parts.push(header(encoder.encode("././@LongLink"), name.length, "L"), name, padding(name.length));
    parts.push(header(name, file.size, "0"), file, padding(file.size));
  }
  const tar = new Blob([...parts, new Uint8Array(2 * BLOCK)]);
  const packed = await new Response(tar.stream().pipeThrough(new CompressionStream("gzip"))).blob();
  return new File([packed], `${folder}.tar.gz`);
}
