# awk. The scripts are model-written, and mawk is the judge.
awk '{print $2, $1}' fruit.txt; awk -F, 'NR > 1 && $2 > 30 {print NR": "$1}' people.csv; awk 'NF' fruit.txt; awk '!seen[$0]++' fruit.txt; awk 'END {print NR, $0, NF}' open; awk 1 open empty; awk '{print $NF, $(NF-1)}' open 'two words'; awk -F'\t' '{print $2}' 'two words'
awk '{s += $2; n++} END {printf "%d %.2f %5s|%-5s|%c%c %x %o %e %05.1f %+d %%\n", s, s / n, "a", "b", 65, "xyz", 255, 8, s, 2.55, 3}' fruit.txt; awk 'BEGIN {printf("%*d|%.3s|%i\n", 5, 42, "abcdef", 3.9); print 1/3, 1e6, 100000 * 10, 0.1 + 0.2, 2^10, -2^2, 2^3^2, 7 % 3, -7 % 3, 1e-5, int(-3.7), 1 - 1}'
awk -F, 'NR > 1 {n[$3]++; t[$3] += $2} END {for (c in n) print c, n[c], t[c] / n[c]}' people.csv | sort; awk 'NR == FNR {a[$1]; next} $2 in a {print FILENAME, FNR, $1}' nums fruit.txt; awk 'BEGIN {a[1,2] = 3; if ((1,2) in a) print "y"; for (k in a) {split(k, p, SUBSEP); print p[2]}; delete a[1,2]; print length(a), ((1,2) in a); b[1]; b[2]; delete b; print length(b)}'
awk '/red/' fruit.txt; awk '$1 ~ /^[Aa]/ || $3 !~ "e" {print}' fruit.txt; awk '/apple/,/Apple/ {print NR}' fruit.txt; awk 'NR==2, NR==2' nums; awk '$0 ~ /[/]/' src/a.js; awk '/\/\/ [[:upper:]]+:/' src/a.js; awk '$1 == 10' nums; awk '$1 < 9' nums; awk '$1 == "10"' nums; awk '{print ($1 > 5 ? "big" : "small"), $1 + 0, !$1}' nums
awk 'BEGIN {OFS = "-"} {$1 = $1; print; $5 = "x"; print; NF = 2; print; print NF}' fruit.txt; awk '{$2 = ""; print; $0 = "p q"; print $2, NF}' open; awk -F, -v OFS='\t' '{$2 *= 2; $3 = toupper($3)} 1' people.csv; echo 'a b' | awk '{$3 = 1/3; print; $1++; print; $2 = $2 $2; print $2, $0}'
awk '{n = gsub(/a/, "[&]"); sub(/e/, "\\&", $3); print n, $0}' fruit.txt; awk 'BEGIN {s = "abc"; gsub(/x*/, "-", s); print s; t = "a.b"; gsub(".", "x", t); print t; u = "a.b"; gsub(/\./, "\\\\", u); print u; v = " a "; gsub(/^ +| +$/, "", v); print "[" v "]"; w = "aaa"; gsub(/^a/, "b", w); print w}'
awk 'BEGIN {print length("abc"), substr("hello", 2, 3), substr("hello", 4), substr("hello", 9) "|", index("hello", "l"), match("foobar", /o+/), RSTART, RLENGTH, match("a", /z/), RLENGTH, tolower("AbC"), sprintf("%03d", 7); n = split("a:b::c", p, ":"); print n, p[4]; print split(" a  b ", p), p[1], split("a1b22c", p, /[0-9]+/), p[3], split("", p), split("abc", p, ""), p[2], split("a.b", p, "."), split("a|b", p, "|")}'; awk '{print length, length($1)}' people.csv
awk 'function fib(n) {return n < 2 ? n : fib(n-1) + fib(n-2)} function fill(a, n,  i) {for (i = 1; i <= n; i++) a[i] = i * i} function outer(b) {fill(b, 3)} function none() {} BEGIN {print fib(15); outer(sq); print sq[3], length(sq), i "|" none() "|"}'
awk 'BEGIN {while (i < 5) {if (++i == 2) continue; if (i == 4) break; print i}; do print "d" j++; while (j < 2); for (;;) {if (k++ > 1) break}; print k; if (0) print "a"; else if (1) print "b"; else print "c"; x = y = 2; x ^= 3; x -= 1; x %= 4; print x y, x " " -1, 1 2 * 3, !x + 1, x++ + ++x, 1 && z = 4, z}'
awk '# comment
	BEGIN {
	  if (1 &&
	      2)
	    print "a",
	      "b" \
	      "c"
	  else
	    print "no"
	}
	$2 > 9 { print; next }
	{ rest++ }
	END { print rest }' fruit.txt
awk 'NR == 2 {exit 3} {print} END {print "end"}' nums; echo $?; awk 'BEGIN {exit} END {print NR; exit 1}'; echo $?; awk 'FNR == 2 {nextfile} 1' nums open; awk '{print x, $1; exit}' x=1 nums; awk 'FNR == 1 {print x}' x=1 nums x='a\tb' open; X=7 awk -v 'n=a\nb' 'BEGIN {print ENVIRON["X"] + 1, n, ARGC, ARGV[1]}' arg
awk 'NR == 1 {getline; print; getline x; print x, NR}' nums; awk 'BEGIN {while ((getline l < "open") > 0) n++; print n, l; print (getline l < "nope"); close("open"); getline < "open"; print $1; "echo a b" | getline; print $2; while ("seq 3" | getline v > 0) s += v; print s; print close("seq 3")}'; echo in | awk 'BEGIN {getline l < "-"; print l}'
awk '{print $1 > ($3 == "" ? "none" : $3) ".out"}' fruit.txt; awk '{print >> "nums"}' open; awk 'BEGIN {print "e" > "/dev/stderr"; printf "o\n" > "/dev/stdout"; print "b\na" | "sort"; close("sort"); print "c"; print system("echo s; exit 2"); print(1, 2) > "two"}'; awk '{print | "sort -r"}' nums
awk -v RS= '{print NR ": " $1, NF}' fruit.txt; awk -v RS=, 'END {print NR}' people.csv; awk -v RS='[0-9]+' -v ORS='|' 1 fruit.txt; awk -F'[ ,]+' '{print $2}' src/a.js; echo 'a:b c' | awk '{FS = ":"; print $1; $0 = $0; print $1}'; echo abc | awk -v FS= '{print $2}'; echo 'a|b' | awk -F'|' '{print $2}'
awk 'BEGIN {CONVFMT = "%.2f"; OFMT = "%.3f"; x = 3.14159; print x, x ""; a[x]; for (k in a) print k; print u + 0, "[" u "]", (u == 0), (u == ""), ("a" < "b"), ("10" < "9"), "3x" + 1, ".5e1" + 0; printf "%.4f %.4f\n", sqrt(2) * exp(1), atan2(1, 1) + log(2) + sin(1) + cos(1); srand(1); r = rand(); srand(1); print (r == rand()), srand()}'
echo '{print $1}' > p.awk; awk -f p.awk open; awk '{' nums; echo $?; awk 'BEGIN {f()}'; echo $?; awk 1 nope; echo $?; awk 'BEGIN {print "a}'; echo $?; awk 'BEGIN {x = 1; x[1] = 2}'; echo $?; awk 'BEGIN {printf "%d %d\n", 1}' > /dev/null; echo $?; yes | awk 'NR == 3 {exit} 1'
