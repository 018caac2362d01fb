// Runs evoduel.gml and coins.gml under node, for want of GameMaker. Both keep to the syntax that GML shares with
// JavaScript, and these stand in for the built-ins that they use, as GameMaker's manual describes them.
"use strict";
const fs = require("fs");
const net = require("net");
const path = require("path");
const vm = require("vm");

const PACKET = 1000; // bytes; a long message comes in several events
const sockets = [];
let random = 1;

function fitting(buffer, end) {
    if (buffer.type === "grow" && end > buffer.bytes.length) {
        buffer.bytes = Buffer.concat([buffer.bytes, Buffer.alloc(end - buffer.bytes.length)]);
    }
    if (end > buffer.bytes.length) throw new Error("past the end of a buffer");
    return buffer.bytes;
}

function poke(buffer, offset, type, value) {
    const bytes = { u8: () => Buffer.of(value), u32: () => Buffer.from(Uint32Array.of(value).buffer), text: () => Buffer.from(value) }[type]();
    return bytes.copy(fitting(buffer, offset + bytes.length), offset);
}

function receive(id, bytes) {
    for (let first = 0; first < bytes.length; first += PACKET) {
        const part = bytes.subarray(first, first + PACKET);
        const event = { type: "data", id, size: part.length, buffer: { bytes: part } };
        globalThis.evoduel_receive(client, new Map(Object.entries(event)));
    }
}

// A struct's variables come in no particular order.
const reversed = (_, value) => (value?.constructor === Object ? Object.fromEntries(Object.entries(value).reverse()) : value);

Object.assign(globalThis, {
    buffer_fixed: "fixed", buffer_grow: "grow", buffer_u8: "u8", buffer_u32: "u32", buffer_text: "text",
    buffer_string: "string", network_socket_tcp: "tcp", network_type_data: "data", gamespeed_fps: "fps",

    abs: Math.abs,
    max: Math.max,
    point_distance: (x1, y1, x2, y2) => Math.hypot(x2 - x1, y2 - y1),
    random_set_seed: (seed) => { random = seed; },
    random_range(low, high) {
        random = (Math.imul(random, 1664525) + 1013904223) >>> 0;
        return low + ((high - low) * random) / 2 ** 32;
    },

    array_length: (array) => array.length,
    array_push: (array, ...values) => { array.push(...values); },
    is_array: Array.isArray,
    is_undefined: (value) => value === undefined,
    variable_struct_exists: (struct, name) => name in struct,
    variable_struct_get: (struct, name) => struct[name],
    ds_map_find_value: (map, key) => map.get(key),
    json_parse: JSON.parse,
    json_stringify: (value) => JSON.stringify(value, reversed),

    real: Number,
    string: String,
    string_length: (text) => [...text].length,
    string_byte_length: Buffer.byteLength,
    string_pos: (part, text) => text.indexOf(part) + 1,
    string_delete: (text, index, count) => text.slice(0, index - 1) + text.slice(index - 1 + count),

    buffer_create: (size, type) => ({ bytes: Buffer.alloc(size, 0xff), type, position: 0 }),
    buffer_delete: (buffer) => { buffer.bytes = null; },
    buffer_copy: (from, first, size, to, offset) => { from.bytes.copy(fitting(to, offset + size), offset, first, first + size); },
    buffer_poke: poke,
    buffer_write: (buffer, type, value) => { buffer.position += poke(buffer, buffer.position, type, value); },
    buffer_peek: ({ bytes }, offset, type) =>
        type === "u32" ? bytes.readUInt32LE(offset) : bytes.toString("utf8", offset, bytes.indexOf(0, offset)),

    network_create_socket: () => sockets.push(new net.Socket().setNoDelay()) - 1,
    network_connect_raw(id, host, port) {
        sockets[id].connect(port, host).on("data", (bytes) => receive(id, bytes));
        return 0;
    },
    network_send_raw(id, buffer, size) {
        sockets[id].write(buffer.bytes.subarray(0, size));
        return size;
    },
    network_destroy: (id) => { sockets[id].destroy(); },

    parameter_count: () => process.argv.length - 2,
    parameter_string: (n) => process.argv[n + 1],
    game_set_speed() {},
    game_end: () => process.exit(0),
    show_error(text) { throw new Error(text); },
});

for (const name of ["evoduel.gml", "coins.gml"]) {
    vm.runInThisContext(fs.readFileSync(path.join(__dirname, name), "utf8"), { filename: name });
}
const client = globalThis.evoduel_connect(globalThis.coins_game());
