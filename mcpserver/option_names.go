package mcpserver

import "github.com/jsandbox/jsandbox/internal/option"

// The options that this package's messages name.
var (
	optionResource      = option.Name{Option: "Limits.Resource", Flag: "max-resource"}
	optionKeptFiles     = option.Name{Option: "Limits.KeptFiles", Flag: "max-kept-files"}
	optionToken         = option.Name{Option: "HTTPOptions.Token", Flag: "token"}
	optionAllowHost     = option.Name{Option: "HTTPOptions.AllowHosts", Flag: "allow-host"}
	optionAllowOrigin   = option.Name{Option: "HTTPOptions.AllowOrigins", Flag: "allow-origin"}
	optionClientTimeout = option.Name{Option: "HTTPOptions.ClientTimeout", Flag: "client-timeout"}
	optionConnections   = option.Name{Option: "HTTPOptions.MaxConnections", Flag: "max-connections"}
	optionRate          = option.Name{Option: "HTTPOptions.MaxRate", Flag: "max-rate"}
)
