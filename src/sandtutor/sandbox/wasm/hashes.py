"""Replaces the hashes of strings and tuples, so that sets have the order that they have on 64 bits.

A set's order follows the low bits of its items' hashes, and CPython for 32 bits uses other functions. These
are the 64-bit ones, in WebAssembly text, with their results cut to 32 bits.
"""

import wasmtime

from sandtutor.sandbox.wasm.kernel.abi import INT
from sandtutor.sandbox.wasm.machine import WasmInstance

MODULE = "hashes"
_PYTHON = "libpython3.14.so"
_TP_HASH = 60  # Its offset in a PyTypeObject.
_STEPS = (("a", "b", 13, 32), ("c", "d", 16, 0), ("a", "d", 21, 0), ("c", "b", 17, 32))
_SIP_ROUND = "".join(
    f"""(local.set ${x} (i64.add (local.get ${x}) (local.get ${y})))
    (local.set ${y} (i64.xor (i64.rotl (local.get ${y}) (i64.const {turn})) (local.get ${x})))
    (local.set ${x} (i64.rotl (local.get ${x}) (i64.const {swap})))"""
    for x, y, turn, swap in _STEPS
)
_SIP_WORD = f"""(local.set $d (i64.xor (local.get $d) (local.get $word))) {_SIP_ROUND}
    (local.set $a (i64.xor (local.get $a) (local.get $word)))"""

# SipHash-1-3 with a key of zero, as under PYTHONHASHSEED=0.
_HASH_BYTES = f"""
(func $bytes (param $at i32) (param $size i32) (result i32)
  (local $a i64) (local $b i64) (local $c i64) (local $d i64) (local $word i64) (local $last i64)
  (local.set $a (i64.const 0x736f6d6570736575)) (local.set $b (i64.const 0x646f72616e646f6d))
  (local.set $c (i64.const 0x6c7967656e657261)) (local.set $d (i64.const 0x7465646279746573))
  (local.set $last (i64.shl (i64.extend_i32_u (local.get $size)) (i64.const 56)))
  (loop $words (if (i32.ge_u (local.get $size) (i32.const 8)) (then
    (local.set $word (i64.load (local.get $at))) {_SIP_WORD}
    (local.set $at (i32.add (local.get $at) (i32.const 8)))
    (local.set $size (i32.sub (local.get $size) (i32.const 8)))
    (br $words))))
  (local.set $word (i64.const 0))
  (loop $rest (if (local.get $size) (then
    (local.set $size (i32.sub (local.get $size) (i32.const 1)))
    (local.set $word (i64.or (i64.shl (local.get $word) (i64.const 8))
                             (i64.load8_u (i32.add (local.get $at) (local.get $size)))))
    (br $rest))))
  (local.set $word (i64.or (local.get $word) (local.get $last))) {_SIP_WORD}
  (local.set $c (i64.xor (local.get $c) (i64.const 0xff))) {_SIP_ROUND * 3}
  (i32.wrap_i64 (i64.xor (i64.xor (local.get $a) (local.get $b)) (i64.xor (local.get $c) (local.get $d)))))
"""

# CPython's xxHash. It sees 32 bits of each item's hash, which is all of a small integer's.
_HASH_TUPLE = """
(func $tuple (param $items i32) (result i32)
  (local $size i32) (local $at i32) (local $hash i32) (local $sum i64)
  (local.set $size (call $size (local.get $items)))
  (local.set $sum (i64.const 2870177450012600261))
  (loop $each (if (i32.lt_u (local.get $at) (local.get $size)) (then
    (local.set $hash (call $hash (call $item (local.get $items) (local.get $at))))
    (if (i32.eq (local.get $hash) (i32.const -1)) (then (return (i32.const -1))))
    (local.set $sum (i64.add (local.get $sum)
                             (i64.mul (i64.extend_i32_s (local.get $hash)) (i64.const 14029467366897019727))))
    (local.set $sum (i64.mul (i64.rotl (local.get $sum) (i64.const 31)) (i64.const 11400714785074694791)))
    (local.set $at (i32.add (local.get $at) (i32.const 1)))
    (br $each))))
  (local.set $hash (i32.add (i32.wrap_i64 (local.get $sum))
                            (i32.xor (local.get $size) (i32.wrap_i64 (i64.const 2870177450013471926)))))
  (select (i32.const -2) (local.get $hash) (i32.eq (local.get $hash) (i32.const -1))))
"""


def module(engine: wasmtime.Engine, modules: dict[str, wasmtime.Module]) -> wasmtime.Module:
    """Build the module that is linked after `modules`, and appends both functions to their function table."""
    # As in `WasmInstance`, the last module to export a name is the one that defines it.
    source = {export.name: name for name, module in modules.items() for export in module.exports}

    def imported(name: str, kind: str) -> str:
        return f'(import "{source[name]}" "{name}" {kind})'

    return wasmtime.Module(
        engine,
        f"""(module
        {imported("memory", "(memory 0)")}
        {imported("__indirect_function_table", "(table 0 funcref)")}
        {imported("PyTuple_Size", "(func $size (param i32) (result i32))")}
        {imported("PyTuple_GetItem", "(func $item (param i32 i32) (result i32))")}
        {imported("PyObject_Hash", "(func $hash (param i32) (result i32))")}
        (global $first (export "first_hash_function") (mut i32) (i32.const 0))
        {_HASH_BYTES} {_HASH_TUPLE}
        (elem declare func $bytes $tuple)
        (func $start
          (global.set $first (table.grow (ref.func $bytes) (i32.const 1)))
          (drop (table.grow (ref.func $tuple) (i32.const 1))))
        (start $start))""",
    )


def install(instance: WasmInstance) -> None:
    """Point Python at both functions. Call it before Python starts, because Python caches hashes."""
    first = instance.address_of("first_hash_function")
    places = instance.call("PyHash_GetFuncDef"), instance.address_of(f"{_PYTHON}:PyTuple_Type") + _TP_HASH
    for function, place in enumerate(places, first):
        INT.pack_into(instance.view(place, INT.size), 0, function)
