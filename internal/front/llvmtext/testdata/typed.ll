%node = type { %node*, [3 x <2 x double>], void (i32)* }

@root = global %node zeroinitializer

define double @walk(%node* %start, i64 %i) {
entry:
  %slot = alloca %node*
  store %node* @root, %node** %slot
  %link = getelementptr inbounds %node, %node* %start, i64 0, i32 0
  %next = load %node*, %node** %link
  %pair = getelementptr %node, %node* %next, i64 0, i32 1, i64 %i
  store <2 x double> <double 1.000000e+00, double 1.000000e+00>, <2 x double>* %pair
  %first = bitcast <2 x double>* %pair to double*
  %x = load double, double* %first
  %action = getelementptr %node, %node* %next, i64 0, i32 2
  %callee = load void (i32)*, void (i32)** %action
  call void %callee(i32 3)
  ret double %x
}
