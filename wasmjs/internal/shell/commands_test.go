package shell_test

import (
	"archive/tar"
	"archive/zip"
	"io"
	"strings"
	"testing"

	"github.com/jsandbox/jsandbox/internal/workspace"
)

// The programs that the differential tests run lack these, or differ between their versions.
func TestCommandsWithoutAJudge(t *testing.T) {
	t.Parallel()
	for script, want := range map[string]string{
		`awk 'BEGIN {print gensub(/(a)(b)/, "\\2\\1", "g", "abab"), gensub("a", "x", 2, "aaa")}'`: "baba axa",
		`awk 'BEGIN {match("k=v1", /(\w)=(.*)/, m); print m[1], m[2], m[2, "start"]}'`:            "k v1 3",
		`awk 'BEGIN {split("b 10 9", a); print asort(a), a[1], a[3], asorti(a, k), k[3]}'`:        "3 9 b 3 3",
		`awk 'BEGIN {print strftime("%F", mktime("2024 2 30 0 0 0")), and(6, 3), 2^53}'`: "2024-03-01 2 " +
			"9007199254740992",
		`jq -c '., .[1] + 1' <<< '[12345678901234567890, 1.10]'`:           "[12345678901234567890,1.10]\n2.1",
		`jq -nc '{a: {b: 1, c: 2}} | pick(.a.c), (.a[] |= select(. > 1))'`: `{"a":{"c":2}}` + "\n" + `{"a":{"c":2}}`,
		`jq -n '0 - 1 | if . < 0 then abs end, (" a " | trim)'`:            "1\n\"a\"",
		`printf 'ab\0word\1more' | strings`:                                "word\nmore",
		`less -R <<< a`:                                                    "a",
		`sleep 9 & ps aux | awk "\$2 == $! {print \$11, \$12}"; ps -ef | awk "\$2 == $! {print \$8}"; kill $!`: "" +
			"sleep 9\nsleep",
		`sleep 9 & ps -o comm,args= --no-headers --ppid $$; pkill -P $$; wait; ps -o pid= -p $! || echo gone`: "" +
			"sleep sleep 9\ngone",
		`df -h . | awk 'END {print $2, $NF}'`:   "256M /",
		`printf abc | shasum -a 256 | cut -c-8`: "ba7816bf",
		`printf 'abcdefghi\n' | hexdump -C`: "00000000  61 62 63 64 65 66 67 68  69 0a                    " +
			"|abcdefghi.|\n0000000a",
	} {
		if got := newSandbox(t, workspace.Config{}).run(script); got != (result{stdout: want + "\n"}) {
			t.Errorf("%s: got %+v", script, got)
		}
	}
}

func TestArchivesStayInTheirFolder(t *testing.T) {
	t.Parallel()
	var tarred, zipped strings.Builder
	tarWriter, zipWriter := tar.NewWriter(&tarred), zip.NewWriter(&zipped)
	for _, h := range []*tar.Header{
		{Name: "../up"}, {Name: "/rooted"}, {Name: "link", Typeflag: tar.TypeSymlink, Linkname: ".."},
		{Name: "link/through"}, {Name: "link/inner", Typeflag: tar.TypeSymlink, Linkname: "x"},
		{Name: "other", Typeflag: tar.TypeSymlink, Linkname: ".."},
		{Name: "other/inner", Typeflag: tar.TypeSymlink, Linkname: "x"},
	} {
		h.Mode = 0o644
		must(t, tarWriter.WriteHeader(h))
		header := &zip.FileHeader{Name: h.Name}
		header.SetMode(h.FileInfo().Mode())
		content, err := zipWriter.CreateHeader(header)
		must(t, err)
		_, _ = io.WriteString(content, h.Linkname)
	}
	must(t, tarWriter.Close())
	must(t, zipWriter.Close())
	for command, archive := range map[string]string{"tar xf": tarred.String(), "unzip -q": zipped.String()} {
		s := newSandbox(t, workspace.Config{})
		s.files().plant(t, workDir, tree{"a.zip": archive, "in/": ""})
		got := s.run("cd in; " + command + " ../a.zip; echo $?; ls .. .")
		if want := "2\n.:\nlink\nother\nrooted\n\n..:\na.zip\nin\n"; got.stdout != want {
			t.Errorf("%s: got %+v", command, got)
		}
	}
}
