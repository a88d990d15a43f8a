// RUN: terrace opt %s --convert-scf-to-cf | terrace run | FileCheck %s --match-full-lines
// RUN: terrace opt %s --convert-scf-to-cf | FileCheck %s --check-prefix=TEXT

// TEXT-LABEL: @wide
// TEXT: cf.switch %{{.*}} : i64
func.func @wide(%i: index) {
  scf.index_switch %i
  case 1 {
    vector.print str "one\n"
    scf.yield
  }
  default {
    vector.print str "default\n"
  }
  return
}

// A selector that fits in 32 bits keeps upstream's text.
// TEXT-LABEL: @narrow
// TEXT: cf.switch %{{.*}} : i32
func.func @narrow(%n: i16) {
  %i = arith.index_cast %n : i16 to index
  scf.index_switch %i
  case 1 {
    scf.yield
  }
  default {
  }
  return
}

// CHECK: default
func.func @main() {
  %i = arith.constant 4294967297 : index
  call @wide(%i) : (index) -> ()
  return
}
