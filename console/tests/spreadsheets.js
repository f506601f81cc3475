// Files of orders, as a file input takes them.

import { gzipSync } from "node:zlib";

const MAIN = "http://schemas.openxmlformats.org/spreadsheetml/2006/main";
const RELATION = "http://schemas.openxmlformats.org/officeDocument/2006/relationships";

const upload = (name, buffer) => ({ name, mimeType: "application/octet-stream", buffer });

/** A cell may be a buffer, for text that is not UTF-8. */
export function csvFile(rows) {
  const cells = rows.flatMap((row) => row.flatMap((cell, at) => [cell, row[at + 1] ? "," : "\n"]));
  return upload("orders.csv", Buffer.concat(cells.map((cell) => Buffer.from(cell))));
}

/** @param sheets The rows of each, by its name. */
export function xlsxFile(sheets) {
  const each = (write) => Object.keys(sheets).map((name, at) => write(at + 1, name)).join("");
  const listed = each((n, name) => `<sheet name="${name}" sheetId="${n}" r:id="rId${n}"/>`);
  const related = each((n) =>
    `<Relationship Id="rId${n}" Type="${RELATION}/worksheet" Target="worksheets/sheet${n}.xml"/>`);
  const root = `<Relationship Id="r" Type="${RELATION}/officeDocument" Target="xl/workbook.xml"/>`;
  return upload("orders.xlsx", zip([
    ["_rels/.rels", `<Relationships>${root}</Relationships>`],
    ["xl/workbook.xml",
      `<workbook xmlns="${MAIN}" xmlns:r="${RELATION}"><sheets>${listed}</sheets></workbook>`],
    ["xl/_rels/workbook.xml.rels", `<Relationships>${related}</Relationships>`],
    ...Object.values(sheets).map((rows, at) => [`xl/worksheets/sheet${at + 1}.xml`, sheet(rows)]),
  ]));
}

function sheet(rows) {
  const cell = (text) => `<c t="inlineStr"><is><t>${text}</t></is></c>`;
  const data = rows.map((cells, at) => `<row r="${at + 1}">${cells.map(cell).join("")}</row>`);
  return `<worksheet xmlns="${MAIN}"><sheetData>${data.join("")}</sheetData></worksheet>`;
}

/** An archive of uncompressed entries. */
function zip(entries) {
  const [bodies, index] = [[], []];
  for (const [name, content] of entries.map((entry) => entry.map((text) => Buffer.from(text)))) {
    // A gzip stream ends with the same checksum, and then a length.
    const checksum = gzipSync(content).subarray(-8, -4);
    const sizes = [u32(content.length), u32(content.length), u16(name.length), u16(0)];
    const header = Buffer.concat([u16(20), Buffer.alloc(8), checksum, ...sizes]);
    const offset = Buffer.concat(bodies).length;
    index.push(Buffer.from("PK\x01\x02"), u16(20), header, Buffer.alloc(10), u32(offset), name);
    bodies.push(Buffer.from("PK\x03\x04"), header, name, content);
  }
  const [body, directory] = [bodies, index].map((parts) => Buffer.concat(parts));
  const count = u16(entries.length);
  const extent = [count, count, u32(directory.length), u32(body.length)];
  return Buffer.concat([body, directory, Buffer.from("PK\x05\x06"), u32(0), ...extent, u16(0)]);
}

const u16 = (value) => Buffer.from([value, value >> 8]);
const u32 = (value) => Buffer.concat([u16(value), u16(value >> 16)]);
