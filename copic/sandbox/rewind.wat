;; A library inside the guest that saves its whole memory, and later puts it back.
;; componentize-py links it as it would a native extension. The build fills in the exports' types.
(module
  (@dylink.0 (mem-info))
  (@custom "component-type:rewind" "TYPES")
  (import "env" "memory" (memory 1))
  (import "env" "malloc" (func $malloc (param i32) (result i32)))
  (import "env" "free" (func $free (param i32)))
  (global $copy (mut i32) (i32.const 0))
  (global $size (mut i32) (i32.const 0))

  (func (export "save") (param $limit i32)
    ;; One page more than is in use holds the allocator's header for the rest of the heap.
    (global.set $size (i32.shl (i32.add (memory.size) (i32.const 1)) (i32.const 16)))
    ;; Memory cannot shrink, so the allocator gets all that it may ever use now, untouched.
    (call $free (call $malloc (i32.sub (local.get $limit) (global.get $size))))
    (global.set $copy
      (i32.shl (memory.grow (i32.shr_u (global.get $size) (i32.const 16))) (i32.const 16)))
    (memory.copy (global.get $copy) (i32.const 0) (global.get $size)))

  (func (export "restore")
    (memory.copy (i32.const 0) (global.get $copy) (global.get $size))))
