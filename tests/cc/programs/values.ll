; What clang seldom writes: aggregates as values, undef, freeze, constant expressions, odd names.

%inner = type { i1, [2 x i24] }
%outer = type { double, %inner, {}, ptr }

@0 = private constant [16 x i8] c"%d %d %d %g %s\0A\00"
@"a name; with \22marks\22" = internal global [4 x i32] [i32 1, i32 2, i32 3, i32 4]
@text = private constant [3 x i8] c"ok\00"
@cell = internal global %outer zeroinitializer

declare i32 @printf(ptr, ...)

define internal fastcc { i8, float } @pair(%inner %given, i7 signext %narrow) {
  %element = extractvalue %inner %given, 1, 1
  %short = trunc i24 %element to i8
  %real = sitofp i7 %narrow to float
  %rest = frem float %real, 4.0
  %first = insertvalue { i8, float } poison, i8 %short, 0
  %both = insertvalue { i8, float } %first, float %rest, 1
  ret { i8, float } %both
}

define i32 @main() {
entry:
  %start = insertvalue %outer { double 1.5, %inner undef, {} zeroinitializer, ptr @text },
                       %inner { i1 true, [2 x i24] [i24 -2, i24 70000] }, 1
  br label %loop

dead:
  %itself = add i32 %itself, 1
  br label %loop

loop:
  %whole = phi %outer [ %start, %entry ], [ %chosen, %loop ], [ undef, %dead ]
  %count = phi i3 [ 0, %entry ], [ %next, %loop ], [ 0, %dead ]
  %old = extractvalue %outer %whole, 1, 1, 1
  %new = mul i24 %old, 301
  %changed = insertvalue %outer %whole, i24 %new, 1, 1, 1
  %odd = trunc i3 %count to i1
  %chosen = select i1 %odd, %outer %changed, %outer %whole
  %next = add i3 %count, 1
  switch i3 %next, label %loop [ i3 0, label %done
                                 i3 -1, label %done ]

done:
  store %outer %chosen, ptr @cell
  %part = load %inner, ptr getelementptr (%outer, ptr @cell, i32 0, i32 1)
  %results = call fastcc { i8, float } @pair(%inner %part, i7 signext -9)
  %byte = extractvalue { i8, float } %results, 0
  %a = sext i8 %byte to i32
  %single = extractvalue { i8, float } %results, 1
  %real = fpext float %single to double
  %any = freeze i32 undef
  %b = sub i32 %any, %any
  %c = load i32, ptr inttoptr
      (i64 add (i64 ptrtoint (ptr @"a name; with \22marks\22" to i64), i64 8) to ptr)
  %name = extractvalue %outer %chosen, 3
  call i32 (ptr, ...) @printf(ptr @0, i32 %a, i32 %b, i32 %c, double %real, ptr %name)
  ret i32 0
}
