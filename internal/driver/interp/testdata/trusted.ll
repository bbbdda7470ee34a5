define void @squares() "quern-trusted" {
  %args = call ptr @quern.args()
  %out = load ptr, ptr %args
  %length.at = getelementptr ptr, ptr %args, i64 1
  %length = load i64, ptr %length.at
  %threads = call i64 @quern.threads(i64 0)
  %ok = icmp ult i64 %threads, %length
  call void @quern.check(i1 %ok, i64 0, i64 %threads, i64 %length)
  %task = call i64 @quern.fork(i64 %threads)
  %scratch = call ptr @quern.scratch(i64 8)
  store i64 %task, ptr %scratch
  %again = load i64, ptr %scratch
  %square = mul i64 %task, %again
  %at = getelementptr i64, ptr %out, i64 %task
  store i64 %square, ptr %at
  call void @quern.join()
  call void @quern.callback(i64 5)
  call void @quern.countchecked()
  ret void
}
