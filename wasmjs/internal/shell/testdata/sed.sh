# sed. The scripts are model-written, and GNU's sed is the judge.
sed 's/a/A/' fruit.txt; sed 's/a/A/g' open; sed 's/a/A/2' fruit.txt; sed 's/a/A/2g' fruit.txt; sed -n 's/APPLE/x/Ip' fruit.txt; sed -E 's/(\w+) ([0-9]+)/\2 \1 [&] \&/' fruit.txt; sed 's|/|\||g;s,a\,,x,' src/a.js; sed 's/x*/-/g' open; sed 's/^/> /;s/$/ </' open; sed 's/[/]/_/' src/a.js; sed 's/ /\n/;s/e/\t/' open; sed 's/\r$//;s/^[[:space:]]*//' 'two words'
sed 's/.*/\U&/' people.csv; sed -E 's/(\w)(\w*)/\u\1\E\2/g' open; sed 's/\(.\)\(.*\)/\L\u\2\E\1/' fruit.txt; sed 'y/abÉ/ABe/' people.csv; sed '/a/s//X/g' fruit.txt; sed 's/o\|e/\x41/g' open; sed -n 's/^\([^,]*\),.*s$/\1/w out' people.csv
sed -n '2p;$p' open; sed -n '2,4p' nums; sed '2,$d' nums; sed -n '/apple/,/banana/p' fruit.txt; sed '0,/banana/d' fruit.txt; sed '1,/banana/d' fruit.txt; sed -n '1~3p' nums; sed -n '/9/,+1p' nums; sed -n '2,~4p' nums; sed -n '4,2p' nums; sed '/^$/d;/red/!d' fruit.txt; sed -n '$=' nums open; sed -s -n '$p;1F' nums open; sed -n '\,x,p' nums; sed -n '/APPLE/I{p;q}' fruit.txt; sed -n '2d;2,4p' nums; sed -n '/x/,$p' nums
sed '1i head' open; sed '$a tail' open; sed '2c\changed' nums; sed '2,4c gone' nums; sed '/two/a\  indented\nmore' open; sed -e '1a\' -e 'foo' open; sed '$a\' open; sed '1r open' nums; sed 'R open' nums; sed -n '/9/w nine' nums; sed '2!c x' open; sed '1i a;b}' open
sed '2i\
	one\
	  two
	# comment
	/x/ {
	  s/x/y/
	  p
	}' nums
sed ':a;N;$!ba;s/\n/,/g' nums; sed 'N;s/\n/ /' open; sed '$!N;P;D' open; sed -n '1!G;h;$p' nums; sed 'n;d' nums; sed G nums; sed -n 'H;${x;s/\n/+/g;p}' nums; sed '=' open; sed 2q nums; sed '2Q5' nums; echo $?; echo 1234567 | sed -E ':x;s/([0-9])([0-9]{3})($|,)/\1,\2\3/;tx'; sed 's/9/n/;T;s/n/N/' nums; sed -n l binary 'two words'; sed '2z' nums; sed -z 's/\n/;/g' nums; sed 'N;s/^/>/Mg' nums; sed -n '/1/{/e/!{p}}' nums; sed p open open
sed -i 's/a/X/' fruit.txt open; sed -i.bak -e 1d -e '$d' nums; sed -n -i 2p people.csv; sed -i 's/a/b/' src/lib/link; sed -i 's/e/E/' script.sh; sed -i p nope; echo $?; sed -i p src; echo $?; sed -i 2q src/b.ts; sed -Ei '1{s/(a)/\1\1/}' src/a.js; echo 's/o/0/' > s.sed; sed -f s.sed open
for s in 's/a' 's/a/b/x' k '{p' 'p}' 'b nowhere' 's/a/\1/' 'y/ab/c/' '/a' '0p' 's/\(/x/' 'pp' a; do sed "$s" nums; echo $?; done; sed p nope open; echo $?; yes | sed 2q
