# Words, expansions and control flow. The scripts are model-written, and bash is the judge.
echo a   'b  c' "d  e" f\ g "" '' x; echo "a\"b\\c\$d\e" 'x\y' a\\b $'t\tn\n\x41\101\u00e9\cA' $"x"
x='a  b'; printf '[%s]' $x "$x" ${x}y "${x}y" $none "$none" $x$x "$none"$x; echo
IFS=:; x='a::b:'; printf '[%s]' $x; x=':a'; printf '[%s]' $x; IFS=' :'; x=' a : b  c:: d '; printf '[%s]' $x; IFS=; printf '[%s]' $x
set -- a 'b c' ''; printf '[%s]' "$@" $@ "$*" $* x"$@"y $#; IFS=,; echo "$*"; y="$@"; echo "$y"; set --; printf '[%s]' "$@" "${@:-none}" "$*"
set -- a b c d e f g h i j k; echo ${10} $10 "${@:2:2}" "${@: -1}" ${#@} ${!#}; shift 2; echo $1; shift 20; echo $?
echo ${u:-a b} "${u:-"a  b"}" ${u-'x  y'} "${u:-'q'}" ${u:+no} ${v:=set} $v; e=; echo "[${e-a}][${e:-a}][${e+b}][${e:+b}]"; printf '[%s]' ${u:-"a b" c}
echo before; echo ${u:?is missing}; echo after
set -u; echo "${u:-ok}" "$@"; a=(); echo "${a[@]}"; echo $u; echo after
p=/a/b.c/d.tar.gz; echo ${p#*/} ${p##*/} ${p%.*} ${p%%.*} ${p%/*} ${#p} ${p:3} ${p:3:3} ${p: -2} ${p:1:-3} ${p#"/a"} "${p%"*"}" ${p##*[.]} ${p:99}
s='héllo wörld'; echo ${#s} ${s:1:4} ${s^} ${s^^} ${s/l/L} ${s//l/L} ${s/#h/H} ${s/%d/D} ${s// /_} ${s//[a-l]} "${s/o*/<&>}" ${s//?/.}; t=ABC; echo ${t,} ${t,,} ${t@L} ${s@Q}
x=a.b; y='.'; echo "${x//$y/\/}" "${x//./\&}" "${x/"a"/"$y"}" "${x//\./ }"; n=x; echo ${!n}; xa=1; xb=2; echo ${!x*}
a=(one 'two words' three); echo ${#a[@]} ${a[1]} ${a[-1]} $a ${#a[1]} "${!a[@]}"; a+=(four); a[7]=x; unset 'a[0]'; printf '[%s]' "${a[@]}" "${!a[@]}" "${a[@]:2:2}" "${a[@]/o/0}" "${a[*]}" ${a[@]#t}; declare -p a
declare -A m=([k]=v ['a b']=c); m[x-y]=1; m[k]+=w; k='a b'; echo ${m[k]} "${m[$k]}" ${m["a b"]} ${m[x-y]} ${#m[@]}; printf '%s\n' "${!m[@]}" | sort; unset "m[$k]"; ((m[n]++)); ((m[n]+=4)); echo ${m[n]}; [[ -v m[k] ]] && echo has
declare -i n=2+3; n+=4; echo $n; declare -u up=abc; declare -l low=ABC; echo $up $low; declare -n r=n; r=7; echo $n $r; readonly c=1; declare -p n c
readonly c=1; c=2; echo same line
	echo next line $c
echo $((1+2*3)) $((7/2)) $((-7%3)) $((2**10)) $((1<<4)) $((0x1f+010+2#11)) $((1>2?3:4)) $((!0&&5)) $((~5^3|8&9)); i=1; echo $((i++ + ++i)) $i $((i*=2,i-1)) $(($i+1)) $((10#08)); e='1+2'; echo $((e*2)) $((none))
echo $((1/0)); echo same
	echo next $?
((0)); echo $?; ((x=5)); echo $? $x; let 'y = x * 2' z=3; echo $y $z; a=(1 2); ((a[1]+=5)); echo $((a[0]+a[1])); ((1/0)); echo $?
echo {a,b}{1..3} {5..1..2} {01..03} {a..e} x{,y} {a} "{a,b}" {a,{b,c}}d {-1..1}; n=3; echo {1..$n}
echo *.txt *.none src/*.js src/*/* */ .h* [en]* ?pen "*" \* src/[!a]* two* */*.?s sh*/*; x='*.csv'; echo $x "$x"; set -f; echo *
shopt -s nullglob; echo a *.none b; shopt -s dotglob; echo *; shopt -s globstar; echo src/**/*.js; echo src/**; echo **/c.js
shopt -s extglob
	echo @(nums|open) !(*.*) src/*.+(js|ts); x=aab; echo ${x##+(a)}; case ab in @(a|b)b) echo yes;; esac
echo ~ ~/x a~ "~" ~nobody-at-all; x=~/a:~/b; echo $x
echo "$(echo a; echo b)" `echo c` "$(echo "in $(echo ner)")" "$(printf 'x\n\n')" $(<open); x=$(false); echo $?; x=$(exit 3) y=1; echo $?; echo $(exit 4); echo $?
if false; then echo a; elif true; then echo b; else echo c; fi; if false; then :; fi; echo $?; ! true; echo $?; ! false; echo $?; true && false || echo or; false && echo no; echo $?
for i in 1 2 3; do for j in a b c; do [ $j = b ] && continue; [ $i = 2 ] && continue 2; [ $i = 3 ] && break 2; echo $i$j; done; done; for ((i=0;i<3;i++)); do echo $i; done; set -- x y; for a; do echo $a; done
i=0; while ((i<3)); do ((i++)); false; done; echo $?; until ((i==0)); do ((i--)); done; echo $i; while false; do :; done; echo $?; while break; do echo no; done
for x in abc a.c 'a b' Z 12 ''; do case $x in a?c|nope) echo one;;& a.*) echo two;& never) echo three;; "a b") echo four;; [[:upper:]]) echo five;; *[0-9]) echo six;; *) echo other;; esac; done
f() { local x=1 y; g; echo $x "$@" $FUNCNAME; return 3; }; g() { x=2; z=9; }; x=0; f a b; echo $? $x $z; function h { for i in 1 2; do return $i; done; }; h; echo $?; unset -f h; type -t f cd if ls
fib() { if (($1<2)); then echo $1; else echo $(($(fib $(($1-1)))+$(fib $(($1-2))))); fi; }; fib 7
f() { local -a l=(1 2); local -n out=$1; out="${l[*]}"; local s=$(false); echo $?; declare -g G=1; }; f r; echo "$r" $G "${l[@]}"
x=1; (x=2; cd src; echo $x; exit 4); echo $? $x; pwd; { x=3; }; echo $x; echo 5 | read x; echo $x; a=(1); (a[0]=2); echo $a
X=1 sh -c 'echo $X'; echo "[$X]"; Y=2; sh -c 'echo "[$Y]"'; export Y; bash -c 'echo $Y $0 $1' zero one; export -n Y; printenv Y; f() { echo $Z; }; Z=5 f; echo "[$Z]"; env -i A=b env; env -u HOME printenv HOME
false | true; echo $? ${PIPESTATUS[@]}; set -o pipefail; (exit 2) | (exit 3) | true; echo $?; yes | head -2; echo $?; { echo out; echo err >&2; } |& sort
set -e; false || echo handled; if false; then :; fi; ! true; false && true; f() { false; echo in; }; f && echo ok; x=$(false; echo sub); echo $x; { false && true; }; (false); echo not reached
set -euo pipefail; trap 'echo exit $?' EXIT; trap 'echo err' ERR; grep -q nothing nums | cat; echo no
trap 'echo bye; exit 7' EXIT; (echo sub); exit 2
echo a > f; echo b >> f; cat < f; echo c 2>&1 > g; cat g; ls nope 2> e; wc -l < e; ls nope &> h; echo $?; > empty2; echo x >&2 2>/dev/null; echo y > /dev/stdout; cat < nope; echo $?; echo z > no/dir; echo $?
exec 3> out 4< nums; echo hi >&3; read a <&4; read -u 4 b; echo $a $b; exec 3>&- 4<&-; echo x >&3; echo $?; { echo e >&2; } 3>&1 1>&2 2>&3; exec {fd}< open; read -u $fd l; echo $l; exec > log; echo logged
set -C; echo a > nums; echo $?; echo b >| nums; x='a b'; echo c > $x
x=1; cat <<E; cat <<'E'; cat <<-E | tr a-z A-Z; cat <<< "$x  y"
	a $x \$x \" "q" 'r' $(echo s) \\ \n `echo t` joined\
	line
	E
	b $x \$x \\
	E
		c $x
		E
cat > made.js <<"EOF"
	const s = `a ${b}`; // $HOME \n
	EOF
	cat <<EOF
	EOF
comm <(echo a) <(echo a) && cat <(seq 2) <(echo z); while read l; do n=$l; done < <(seq 3); echo $n; seq 3 | tee >(wc -l > count) > /dev/null; sleep 0.2; cat count
while read -r name n rest; do echo "$name|$n|$rest"; done < fruit.txt; while IFS=, read -r a b; do echo "$a|$b"; done < people.csv; while read l || [ -n "$l" ]; do echo "<$l>"; done < open; IFS= read -r x < 'two words'; echo "$x"
read a b <<< ' x\ y  z  w '; echo "[$a][$b]"; read <<< ' a\b '; echo "[$REPLY]"; IFS=: read -a arr <<< 'a::b:'; declare -p arr; read -n 2 c <<< héllo; echo $c; read -d , d < people.csv; echo $d; IFS=: read a b <<< 'x:y:'; echo "$b"; read z < empty; echo $?
{ read first; head -n 1; cat; } < nums; mapfile -t lines < open; declare -p lines; readarray -n 2 l < nums; printf %s "${l[@]}"; find src -name '*.js' -print0 | sort -z | while IFS= read -r -d '' f; do echo $f; done
for t in '-f nums' '-d src' '-e nope' '-s empty' '-L dangling' '-e dangling' '-x script.sh' '-x nums' '-r nums' '-z a' '-n' '! -f x' 'a = a' 'a != a' '2 -gt 10' '1 -eq 1 -a 2 -eq 3' '1 -eq 2 -o x' '( a = b )' '' 'nums -ef nums' '! a = b' 'x -lt 1' 'a b' '= = ='; do [ $t ]; echo -n $?; done
x='a b'; [[ $x == a* && $x != "a*" ]] && echo 1; [[ -z $u || -f nope ]] && echo 2; [[ ! ( a < b ) ]] || echo 3; [[ 1+1 -eq 2 ]] && echo 4; [[ v1.22 =~ ^v([0-9]+)\.([0-9]+)(x)?$ ]] && echo "${BASH_REMATCH[@]}"; [[ axb =~ "a.b" ]] || echo 5; r='^a +b'; [[ $x =~ $r ]] && echo 6; [[ $x ]] && echo 7
eval 'x=1; echo $x'; c='echo "a  b"'; eval "$c"; echo 'y=$1; return 4; echo no' > lib; . ./lib arg; echo $? $y; eval 'if'; echo $?; command -v cd; command -v not-there || echo none; echo() { :; }; command echo real; builtin echo too
echo first
	if then fi
	echo never
./script.sh a b; echo $?; sh script.sh; ./nums; echo $?; ./nope; echo $?; ./src; echo $?; printf '#!/usr/bin/env bash\necho ${BASH_SOURCE[0]} $0' > t; chmod +x t; ./t; PATH=$PWD:$PATH script.sh z; echo 'echo piped $1' | bash -s q; bash -ec 'false; echo no'; /bin/echo abs
cd src/lib; pwd; cd ..; pwd; cd -; cd ../../shortcut; pwd; pwd -P; cd ..; echo $PWD $OLDPWD; cd nope; echo $?; cd nums; pushd src > /dev/null; pwd; popd > /dev/null; pwd; umask; umask 077; touch p; mkdir q
while getopts ab:c o -a -b x -cbyy -z rest; do echo $o $OPTARG $OPTIND; done; echo $OPTIND; OPTIND=1; getopts :b: o -b; echo $o $OPTARG
(exit 3) & wait $!; echo $?; echo bg > f & wait; cat f; sleep 5 & p=$!; kill -0 $p && kill $p; wait $p; echo $?; sleep 5 & kill %%; wait; x=$(echo a & wait); echo $x
timeout 0.05 sleep 5; echo $?; timeout 5 sh -c 'exit 3'; echo $?; timeout 0.05 sh -c 'while :; do :; done'; echo $?; sleep 0.2 | timeout 0.05 cat; echo $?
exec 2>&1; set -x; x=1; echo "a b" $x ''; set +x
printf '%s|%5s|%-5s|%.2s|%d|%05d|%+d|%x|%#o|%c|%%|%b|%q\n' a b c long 42 -42 1 255 8 xyz 'a\tb' "a b'c"; printf '%s=%d\n' a 1 b; printf '%.2f %8.3e %g %g %g\n' 3.14159 1234.5 0.0001 1e6 100000; printf '%*d|%d|%d\n' 4 7 "'A" 0x10; printf -v v '%03d' 5; echo $v; printf -- '-%s\n'; printf 'a\101\x42\n'; printf '%(%F)T\n' 86400; printf '%d\n' 1x
echo -n a; echo -e 'b\tc\0101\c' d; echo -E 'e\n'; echo -- -n; echo -ne 'x\n'; echo 'a\nb'; echo -x
exec echo replaced; echo no
echo a b; echo $_; mkdir -p n/m && cd $_ && pwd; x=1; echo "[$_]"; f() { : in; }; f out; echo $_; (echo $_); read -r _ y <<< 'a b'; echo $y
f() { echo "f $1 $(g)"; }; g() ( echo g ) 2> /dev/null; export -f f g; seq 2 | xargs -I{} bash -c 'f {}'; g() { echo new; }; bash -c 'bash -c g'; unset -f g; bash -c 'type -t g'; export -f nope; echo $?
f() { cat <<E
	$1
	E
	}; declare -f f > /dev/null; echo $?; declare -f nope; echo $?; bash -c "$(declare -f f); f copy"; env 'BASH_FUNC_h%%=() { :; }; echo run' bash -c 'type -t h' 2> /dev/null
trap 'echo "$LINENO ${BASH_LINENO[0]} $BASH_COMMAND"' ERR; set -E
	f() {
	test 1 = "$1"; :; }
	f 2; [[ a == b ]]
	false; echo end
(exit 3) & p=$!; wait $p; wait $p; echo $?; sleep 5 & kill %1; wait %1 2> /dev/null; echo $?; (sleep 0.01; exit 4) & wait -n; echo $?
hash cat; echo $?; hash nope 2> /dev/null; echo $?; hash -r; TIMEFORMAT='took %R s'; { time true; } 2>&1 | tr 0-9 x; CDPATH= cd src
umask 027; sh -c 'touch a; umask'; echo b | xargs mkdir; env timeout 9 nice -n 1 stdbuf -oL setsid touch c
echo 'f() { g; }; g() { echo "${FUNCNAME[@]} ${BASH_LINENO[@]}"; }; f' > s; bash s
