memref.global "private" constant @table : memref<2048xi32> = dense<VALUE>

func.func @NAME(%index: index) -> i32 {
  %table = memref.get_global @table : memref<2048xi32>
  %value = memref.load %table[%index] : memref<2048xi32>
  return %value : i32
}
