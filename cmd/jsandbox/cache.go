package main

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/jsandbox/jsandbox/internal/cachedir"
	"github.com/jsandbox/jsandbox/job"
)

func newCacheCommand(c *config) *cobra.Command {
	cache := &cobra.Command{
		Use:   "cache",
		Short: "Show or empty the cache",
		Args:  noArguments,
		RunE:  func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cache.AddCommand(
		&cobra.Command{Use: "dir", Short: "Print the cache folder", Args: noArguments, RunE: c.action(printCacheDir)},
		&cobra.Command{
			Use: "prune", Short: "Remove compiled code, and the packages that no job is using", Args: noArguments,
			RunE: c.action(pruneCache),
		},
	)
	return cache
}

func printCacheDir(c *config, cmd *cobra.Command, _ []string) error {
	if c.sandbox.CacheDir == "" {
		return errors.New("no cache folder is known; name one with --cache-dir")
	}
	_, err := fmt.Fprintln(cmd.OutOrStdout(), c.sandbox.CacheDir)
	return err
}

func pruneCache(c *config, cmd *cobra.Command, _ []string) error {
	dir, err := cachedir.Open(c.sandbox.CacheDir)
	if err != nil {
		return err
	}
	p, err := c.openParts()
	if err != nil {
		return err
	}
	defer p.close()
	out := cmd.OutOrStdout()
	engineErr := pruneEngine(out, filepath.Join(dir, "engine"))

	pruned, npmErr := p.npm.Prune(cmd.Context())
	if npmErr == nil {
		fmt.Fprintf(out, "npm: removed %d packages (%s), kept %d in use\n", pruned.Removed,
			megabytes(pruned.RemovedBytes), pruned.Kept)
	}
	if p.docker == nil {
		return errors.Join(engineErr, npmErr)
	}
	removed, dockerErr := p.docker.Prune(cmd.Context())
	if known, ok := errors.AsType[*job.Error](dockerErr); ok &&
		(known.Code == job.CodeDockerUnavailable || known.Code == job.CodeBusy) {
		fmt.Fprintf(out, "docker: skipped: %v\n", known)
		dockerErr = nil
	} else if removed {
		fmt.Fprintln(out, "docker: removed the package volume")
	}
	return errors.Join(engineErr, npmErr, dockerErr)
}

func pruneEngine(out io.Writer, dir string) error {
	var size int64
	// The size is only for the report, so what cannot be read counts for nothing.
	_ = filepath.Walk(dir, func(_ string, info fs.FileInfo, err error) error {
		if err == nil && info.Mode().IsRegular() {
			size += info.Size()
		}
		return nil
	})
	if err := os.RemoveAll(dir); err != nil {
		return err
	}
	fmt.Fprintf(out, "engine: removed %s\n", megabytes(size))
	return nil
}

func megabytes(bytes int64) string { return fmt.Sprintf("%.1f MB", float64(bytes)/1e6) }
