// Package gofront turns Go functions that are marked //quern:kernel into trusted IR.
//
// [Load] type-checks packages and finds their kernels. [Kernel.Lower] walks a
// kernel's syntax tree, which keeps what go/ssa drops: the conversion that
// forbids fusing, and loops that are tested at the top. It inlines every helper,
// and builds SSA form as it goes, so that its output depends on no optimization
// and a generated file stays the same from one release to the next.
//
// What generated code cannot do, such as formatting an error or allocating memory
// that outlives the call, is handed to pieces of Go code in the twin. They and
// the kernel talk through the fields of one struct, the [Block].
package gofront
