package redact

var (
	urlPath     = setOf(alphanumeric + "/-_@")
	anyBase64   = setOf(tokenBytes + "=")
	anyDotted   = setOf(tokenBytes + "=.")
	percentText = setOf(tokenBytes + "=%")
	colonParts  = setOf(alphanumeric + ":")
	azureSecret = setOf(alphanumeric + "-_.~")
	dollarParts = setOf(alphanumeric + "$")
	dottedHex   = setOf(numerals + "abcdef.")
)

// keyFormats are tried in order. Each prefix agrees with a published pattern, most with those of gitleaks, Betterleaks,
// Kingfisher or TruffleHog. Least lengths are on the low side, since vendors change them.
var keyFormats = [...]keyFormat{
	{AnthropicKey, "sk-ant-", &base64URL, 16},
	{OpenAIKey, "sk-proj- sk-svcacct- sk-admin- sk-None-", &base64URL, 16},
	{OpenAIKey, "sk-", &alnum, 20},
	{GitHubToken, "ghp_ gho_ ghu_ ghs_ ghr_", &alnum, 20},
	{GitHubToken, "github_pat_", &identifier, 20},
	{AWSKey, "AKIA ASIA ABIA ACCA", &upperAlnum, 16},
	{AWSKey, "A3T", &upperAlnum, 17},
	{AWSKey, "ABSK bedrock-api-key-", &base64Std, 28},
	{AWSKey, "IQoJb3JpZ2lu FwoGZXIvYXdz FQoGZXIvYXdz FQoDYXdz", &base64Std, 60}, // session tokens
	{SlackToken, "xoxa- xoxb- xoxc- xoxe- xoxo- xoxp- xoxr- xoxs- xapp-", &base64URL, 15},
	{SlackToken, "xoxd-", &percentText, 15},
	{SlackToken, "com/services/T com/workflows/T com/triggers/", &urlPath, 36}, // webhooks
	{GoogleKey, "AIza", &base64URL, 30},
	{GoogleKey, "GOCSPX- AQ.Ab8", &base64URL, 20},
	{GoogleKey, "ya29.", &dotted, 20},
	{GoogleKey, "1//0", &base64URL, 30}, // refresh tokens
	{StripeKey, "sk_live_ rk_live_ sk_test_ rk_test_ sk_prod_ rk_prod_", &alnum, 12},
	{StripeKey, "whsec_", &base64Std, 20},

	// AI providers and tools
	{OtherVendorKey, "sk-or-v1- sk-api- sk-lf-", &base64URL, 32},         // OpenRouter, MiniMax, Langfuse
	{OtherVendorKey, "hf_ api_org_", &alnum, 34},                         // Hugging Face
	{OtherVendorKey, "gsk_ pplx- csk- r8_", &alnum, 32},                  // Groq, Perplexity, Cerebras, Replicate
	{OtherVendorKey, "xai- nvapi- tgp_v1_", &base64URL, 40},              // xAI, NVIDIA, Together
	{OtherVendorKey, "lsv2_pt_ lsv2_sk_", &hexDigit, 32},                 // LangSmith
	{OtherVendorKey, "pcsk_ wandb_v1_", &identifier, 40},                 // Pinecone, Weights & Biases
	{OtherVendorKey, "rpa_ cog_", &alnum, 30},                            // RunPod, Devin
	{OtherVendorKey, "apk_ apk_user_", &base64Std, 60},                   // Devin
	{OtherVendorKey, "NF-", &alnum, 32},                                  // Nightfall
	{OtherVendorKey, "VF.DM. VF.WS.", &dotted, 40},                       // Voiceflow
	{OtherVendorKey, "tvly- tvly-dev- tvly-prod- jina_ fw_", &alnum, 22}, // Tavily, Jina, Fireworks
	{OtherVendorKey, "fc- e2b_ sk_ ls__", &hexOrDash, 32},                // Firecrawl, E2B, ElevenLabs, LangSmith
	{OtherVendorKey, "ms- sgai-", &hexOrDash, 36},                        // ModelScope, ScrapeGraph
	{OtherVendorKey, "bce-v3/ALTAK-", &urlPath, 40},                      // Baidu Qianfan
	{OtherVendorKey, "luma- cr-", &hexOrDash, 64},                        // Luma, CodeRabbit
	{OtherVendorKey, "sk-helicone- ydc-sk-", &base64URL, 20},             // Helicone, You.com

	// Code hosts, CI and registries
	{OtherVendorKey, "glpat- gldt- glrt- glcbt- glptt- glft- glffct- glimt- glagent- gloas- glsoat-", &dotted, 20},
	{OtherVendorKey, "GR1348941", &base64URL, 20},                        // GitLab runners
	{OtherVendorKey, "ATATT3 ATCTT3 BBDC-", &anyBase64, 32},              // Atlassian
	{OtherVendorKey, "ATBB", &alnum, 32},                                 // Bitbucket
	{OtherVendorKey, "ovsxat_", &hexOrDash, 36},                          // Open VSX
	{OtherVendorKey, "chpt_", &hexDigit, 15},                             // Chromatic
	{OtherVendorKey, "npm_", &alnum, 36},                                 // npm
	{OtherVendorKey, "pypi-Ag", &base64URL, 32},                          // PyPI
	{OtherVendorKey, "rubygems_ CLOJARS_ csa_", &alnum, 36},              // RubyGems, Clojars, Cloudsmith
	{OtherVendorKey, "oy2", &alnum, 43},                                  // NuGet
	{OtherVendorKey, "cio", &alnum, 32},                                  // crates.io
	{OtherVendorKey, "AKCp cmVmdGtu", &alnum, 50},                        // Artifactory
	{OtherVendorKey, "dckr_pat_ dckr_oat_", &base64URL, 20},              // Docker Hub
	{OtherVendorKey, "SWMTKN-1- SWMKEY-1-", &anyBase64, 40},              // Docker Swarm
	{OtherVendorKey, "bkua_ bkaa_ bkaj_ bkar_", &base64URL, 40},          // Buildkite
	{OtherVendorKey, "bkct_ bkpt_ bkps_ bkpat_", &base64URL, 40},         // Buildkite
	{OtherVendorKey, "CCIPAT_ CCIPRJ_ CCDB1_", &identifier, 40},          // CircleCI, CockroachDB
	{OtherVendorKey, "squ_ sqp_ sqa_ sqco_", &alnum, 40},                 // Sonar
	{OtherVendorKey, "sgp_ slk_", &identifier, 40},                       // Sourcegraph, Segment
	{OtherVendorKey, "API-", &upperAlnum, 26},                            // Octopus Deploy
	{OtherVendorKey, "pat. sat.", &dotted, 66},                           // Harness
	{OtherVendorKey, "AIK_CI_ AIK_SECRET_ odt_ ico- ddp_", &alnum, 20},   // Aikido, Dependency-Track, Infracost, Deno
	{OtherVendorKey, "mergify_application_key_ vtwn_ tss_", &dotted, 20}, // Mergify, Val Town, Thunderstore

	// Clouds and databases
	{OtherVendorKey, "dop_v1_ doo_v1_ dor_v1_", &hexDigit, 64},            // DigitalOcean
	{OtherVendorKey, "LTAI", &alnum, 16},                                  // Alibaba
	{OtherVendorKey, "AKID", &alnum, 32},                                  // Tencent
	{OtherVendorKey, "AVNS_", &base64URL, 15},                             // Aiven
	{OtherVendorKey, "AQVN", &base64URL, 35},                              // Yandex
	{OtherVendorKey, "t1.", &anyDotted, 90},                               // Yandex
	{OtherVendorKey, "v1.0-", &hexOrDash, 100},                            // Cloudflare
	{OtherVendorKey, "cfut_ cfat_ cfk_", &alnum, 40},                      // Cloudflare
	{OtherVendorKey, "HRKU- tk-us- fo1_", &base64URL, 36},                 // Heroku, Scalingo, Fly.io
	{OtherVendorKey, "fm1a_ fm1r_ fm2_", &anyBase64, 80},                  // Fly.io
	{OtherVendorKey, "vck_ vca_ vcr_ vci_ vcp_ nfp_", &base64URL, 36},     // Vercel, Netlify
	{OtherVendorKey, "rnd_ ucat_ EXO", &alnum, 24},                        // Render, UpCloud, Exoscale
	{OtherVendorKey, "sha256~", &base64URL, 43},                           // OpenShift
	{OtherVendorKey, "dapi pul-", &hexDigit, 32},                          // Databricks, Pulumi
	{OtherVendorKey, "sbp_ sb_secret_ mdb_sa_sk_", &base64URL, 30},        // Supabase, MongoDB
	{OtherVendorKey, "pscale_tkn_ pscale_oauth_ pscale_pw_", &dotted, 32}, // PlanetScale
	{OtherVendorKey, "napi_ pnu_", &alnum, 36},                            // Neon, Prefect
	{OtherVendorKey, "AstraCS:", &colonParts, 20},                         // DataStax
	{OtherVendorKey, "essu_ ptr_", &anyBase64, 40},                        // Elastic, Portainer
	{OtherVendorKey, "tskey- dnkey-", &base64URL, 20},                     // Tailscale, Defined Networking
	{OtherVendorKey, "sm_aat_ sm_pat_ sm_sat_ unkey_ zpka_", &alnum, 16},  // SettleMint, Unkey, Zuplo

	// Stores of secrets
	{OtherVendorKey, "AGE-SECRET-KEY-", &upperAlnum, 32},
	{OtherVendorKey, "hvs. hvb. hvr.", &base64URL, 24},                              // Vault
	{OtherVendorKey, "dp.pt. dp.st. dp.ct. dp.sa. dp.scim. dp.audit.", &dotted, 40}, // Doppler
	{OtherVendorKey, "ops_eyJ", &anyBase64, 40},                                     // 1Password
	{OtherVendorKey, "A3-", &upperOrDash, 36},                                       // 1Password
	{OtherVendorKey, "endr+", &base64URL, 16},                                       // Endor Labs

	// Monitoring
	{OtherVendorKey, "glc_ glsa_ eyJrIjoi", &anyBase64, 32},                       // Grafana
	{OtherVendorKey, "sntrys_ sntryu_", &anyBase64, 40},                           // Sentry
	{OtherVendorKey, "NRAK- NRII- NRIQ- NRJS- NRBR- NRAA- NRRA-", &base64URL, 19}, // New Relic
	{OtherVendorKey, "dt0c01.", &dotted, 80},                                      // Dynatrace
	{OtherVendorKey, "phx_ rootly_ waka_", &base64URL, 36},                        // PostHog, Rootly, WakaTime
	{OtherVendorKey, "hawk.", &dotted, 41},                                        // StackHawk
	{OtherVendorKey, "xaat- px-api- px-dep-", &hexOrDash, 32},                     // Axiom, Pixie
	{OtherVendorKey, "pdus+_", &base64URL, 40},                                    // PagerDuty

	// Mail and messages
	{OtherVendorKey, "SG.", &dotted, 66},                                            // SendGrid
	{OtherVendorKey, "xkeysib- xsmtpsib- mlsn.", &alnum, 30},                        // Brevo, MailerSend
	{OtherVendorKey, "os_v2_app_ os_v2_org_", &alnum, 60},                           // OneSignal
	{OtherVendorKey, "com/webhookb2/ com/webhook/ com/api/webhooks/", &urlPath, 60}, // Microsoft Teams, Discord
	{OtherVendorKey, "com/hooks/catch/", &urlPath, 12},                              // Zapier
	{OtherVendorKey, "EAAM EAAC EAAG", &alnum, 80},                                  // Facebook
	{OtherVendorKey, "re_", &identifier, 33},                                        // Resend

	// Payments and shops
	{OtherVendorKey, "shpat_ shpca_ shppa_ shpss_ shippo_live_ shippo_test_", &hexDigit, 32},    // Shopify, Shippo
	{OtherVendorKey, "sq0atp- sq0csp-", &base64URL, 22},                                         // Square
	{OtherVendorKey, "EAAA", &base64URL, 22},                                                    // Square
	{OtherVendorKey, "EZAK EZTK", &alnum, 54},                                                   // EasyPost
	{OtherVendorKey, "FLWSECK_TEST- FLWSECK-", &alnum, 12},                                      // Flutterwave
	{OtherVendorKey, "duffel_test_ duffel_live_ shltm_", &base64URL, 40},                        // Duffel, Flexport
	{OtherVendorKey, "pdl_live_apikey_ ramp_sec_ mercury_production_", &identifier, 40},         // Paddle, Ramp, Mercury
	{OtherVendorKey, "polar_at_ polar_oat_ polar_pat_ aact_prod_ aact_hmlg_", &base64URL, 20},   // Polar, Asaas
	{OtherVendorKey, "api_live. api_live_us. api_live_ca. persona_production_", &base64URL, 20}, // Onfido, Persona
	{OtherVendorKey, "APP_USR- amzn.mws.", &base64URL, 36},                                      // Mercado Pago, Amazon
	{OtherVendorKey, "$production$", &dollarParts, 49},                                          // Braintree

	// Other services
	{OtherVendorKey, "lin_api_ ntn_ rdme_ apify_api_ ion_", &alnum, 34}, // Linear, Notion, ReadMe, Apify, Ionic
	{OtherVendorKey, "figd_ figp_ CFPAT- fio-u- cnvca", &base64URL, 38}, // Figma, Contentful, Frame.io, Canva
	{OtherVendorKey, "PMAK- s-s4t2ud- s-s4t2af-", &hexOrDash, 58},       // Postman, 42
	{OtherVendorKey, "p8e- aio_ samsara_api_ BBFF-", &alnum, 26},        // Adobe, Adafruit, Samsara, Ubidots
	{OtherVendorKey, "tfp_ pina_", &dotted, 20},                         // Typeform, Pinterest
	{OtherVendorKey, "lip_ dvc_server_", &base64URL, 16},                // Lichess, DevCycle
	{OtherVendorKey, "pat", &dotted, 79},                                // Airtable
	{OtherVendorKey, "BSA prf_ gcntfy-", &base64URL, 20},                // Brave, Proof, GC Notify
	{OtherVendorKey, "bb_pr_ bb_ma_ PRD-", &hexOrDash, 30},              // Bannerbear, eBay
	{OtherVendorKey, "Mid-server- salad_cloud_", &base64URL, 16},        // Midtrans, Salad
	{OtherVendorKey, "sl.", &dotted, 130},                               // Dropbox
	{OtherVendorKey, "5AEP861 3MVG9", &dotted, 60},                      // Salesforce
	{OtherVendorKey, "1000.", &dottedHex, 65},                           // Zoho
	{OtherVendorKey, "sk.eyJ pk.eyJ", &dotted, 60},                      // Mapbox
	{OtherVendorKey, "pat-na1- pat-eu1-", &hexOrDash, 36},               // HubSpot

	{OtherVendorKey, "ZXlK", &anyBase64, 48}, // a JWT in base64
	{JWT, "eyJ", &dotted, 24},
}

var upperOrDash = setOf(uppercase + numerals + "-")

var markedFormats = [...]markedFormat{
	{&alnum, 14, ".atlasv1.", &base64URL, 60},                                      // Terraform Cloud
	{&azureSecret, 3, "0Q~ 1Q~ 2Q~ 3Q~ 4Q~ 5Q~ 6Q~ 7Q~ 8Q~ 9Q~", &azureSecret, 31}, // Microsoft Entra
	{&alnum, 15, "!AQ !AR", &dotted, 78},                                           // Salesforce
	{&identifier, 27, "_secret_", &alnum, 25},                                      // Stripe's payment intents
	{&alnum, 30, "NRAL", &alnum, 0},                                                // New Relic
	{&alnum, 40, "-NRMA", &alnum, 0},                                               // New Relic
	{&dotted, 10, ".acc- .acc_", &anyDotted, 40},                                   // Authress
	{&digit, 5, ":AA", &base64URL, 32},                                             // Telegram
	{&hexDigit, 32, "-us", &digit, 1},                                              // Mailchimp
	{&identifier, 36, "_mmk", &alnum, 0},                                           // MaxMind
	{&base64URL, 11, ":APA91b", &dotted, 80},                                       // Firebase Cloud Messaging
}
