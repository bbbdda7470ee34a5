source_filename = "a b.cpp"
target datalayout = "e-m:e-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"
$shared = comdat any

%list = type { %"class.std::pair<int, \22x\22>", ptr }
%"class.std::pair<int, \22x\22>" = type <{ i32, [2 x half] }>
%hidden = type opaque

@0 = private unnamed_addr constant [4 x i8] c"%d\0A\00", align 1
@head = internal thread_local addrspace(1) global %list { %"class.std::pair<int, \22x\22>" <{ i32 -1, [2 x half] [half 0xH3C00, half undef] }>, ptr getelementptr inbounds (i8, ptr @0, i64 2) }, section "data"
@wide = global { i128, x86_fp80, bfloat } { i128 1267650600228229401496703205376, x86_fp80 0xK3FFF8000000000000000, bfloat 0xR3F80 }
@outside = external global %hidden
@other = weak alias i32 (ptr), ptr @shared

define linkonce_odr noundef i32 @shared(ptr noundef align 8 dereferenceable(16) %0) unnamed_addr #0 comdat personality ptr @personality {
  %2 = alloca i32, i64 4, align 16
  %old = atomicrmw add ptr %0, i32 1 seq_cst, align 4
  %seen = load atomic i32, ptr %0 acquire, align 4, !range !0
  %3 = tail call i32 (ptr, ...) @printf(ptr noundef @0, i32 %old) #0
  %4 = tail call nnan float @llvm.sqrt.f32(float noundef 2.000000e+00)
  %long = fpext float %4 to x86_fp80
  %5 = call i32 asm sideeffect "incl $0", "=r,0"(i32 %seen)
  call void @llvm.assume(i1 true) [ "align"(ptr %2, i64 16) ]
  %"the result" = invoke i32 @other(ptr %2)
          to label %6 unwind label %caught

6:
  store volatile i32 %5, ptr %2, align 4, !nontemporal !{i32 1}
  ret i32 %"the result"

caught:
  %7 = landingpad { ptr, i32 }
          cleanup
          catch ptr null
  resume { ptr, i32 } %7
}

declare i32 @printf(ptr noundef, ...)

declare i32 @personality(...)

declare void @llvm.assume(i1 noundef)

declare float @llvm.sqrt.f32(float) #0

attributes #0 = { nounwind memory(argmem: readwrite) "target-features"="+avx2,+fullfp16" }
!0 = !{i32 0, i32 10}
!\23named\20node = !{!0}
