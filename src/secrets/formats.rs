//! The shapes of providers' tokens. To add one, add a row here and a sample to the tests.
//!
//! Public identifiers (Stripe's `pk_`, PostHog's `phc_`, Mapbox's `pk.`, Twilio's account ids) are left out on purpose.

/// The characters of a token after its prefix.
#[derive(Clone, Copy)]
pub(super) enum Alphabet {
    Hex,
    Digits,
    /// Capitals and digits.
    Upper,
    /// Letters, digits and the given punctuation.
    Alnum(&'static [u8]),
}

impl Alphabet {
    pub fn has(self, byte: u8) -> bool {
        match self {
            Self::Hex => byte.is_ascii_hexdigit(),
            Self::Digits => byte.is_ascii_digit(),
            Self::Upper => byte.is_ascii_uppercase() || byte.is_ascii_digit(),
            Self::Alnum(extra) => byte.is_ascii_alphanumeric() || extra.contains(&byte),
        }
    }
}

pub(super) struct Format {
    pub kind: &'static str,
    /// At least three bytes each. One that ends in `/` or `=` is context, and is not masked.
    pub prefixes: &'static [&'static str],
    pub alphabet: Alphabet,
    /// The least and greatest length after the prefix.
    pub length: (usize, usize),
    /// For a token whose mark is in the middle: the alphabet and length of what comes before it.
    pub lead: Option<(Alphabet, usize, usize)>,
}

const fn row(
    kind: &'static str,
    prefixes: &'static [&'static str],
    alphabet: Alphabet,
    min: usize,
    max: usize,
) -> Format {
    Format { kind, prefixes, alphabet, length: (min, max), lead: None }
}

impl Format {
    const fn after(self, alphabet: Alphabet, min: usize, max: usize) -> Self {
        Self { lead: Some((alphabet, min, max)), ..self }
    }
}

use Alphabet::{Alnum, Digits, Hex, Upper};
const BASE62: Alphabet = Alnum(b"");
const SNAKE: Alphabet = Alnum(b"_");
const KEBAB: Alphabet = Alnum(b"-");
const URL_SAFE: Alphabet = Alnum(b"_-");
const DOTTED: Alphabet = Alnum(b"_-.");
const BASE64: Alphabet = Alnum(b"+/=");
const ANY_BASE64: Alphabet = Alnum(b"+/=_-");
const LONG: usize = 16_384;

pub(super) const JWT: &str = "JSON Web Token";

/// Where prefixes overlap, the later row is tried first: put the general one before the particular.
pub(super) const FORMATS: &[Format] = &[
    row(JWT, &["eyJ"], DOTTED, 40, LONG),
    // Code hosts and package registries
    row("GitHub token", &["ghp_", "gho_", "ghu_", "ghr_"], BASE62, 36, 251),
    // An installation token may also be an app's id and a JSON Web Token.
    row("GitHub token", &["ghs_"], DOTTED, 36, LONG),
    row("GitHub token", &["github_pat_"], SNAKE, 70, 244),
    row(
        "GitLab token",
        &["glpat-", "gldt-", "glrt-", "glptt-", "glcbt-", "gloas-", "glagent-", "glft-"],
        DOTTED,
        20,
        400,
    ),
    row("GitLab token", &["glrtr-", "glimt-", "glsoat-", "glffct-", "glwt-"], DOTTED, 20, 400),
    row("GitLab runner token", &["GR1348941"], URL_SAFE, 20, 40),
    row("Atlassian token", &["ATATT3", "ATCTT3"], Alnum(b"_-="), 100, 400),
    row("Bitbucket app password", &["ATBB"], BASE62, 28, 36),
    row("Sourcegraph token", &["sgp_"], SNAKE, 40, 64),
    row("npm token", &["npm_"], BASE62, 36, 48),
    row("PyPI token", &["pypi-AgE"], URL_SAFE, 50, 2000),
    row("RubyGems key", &["rubygems_"], Hex, 48, 48),
    row("crates.io token", &["cio"], BASE62, 32, 32),
    row("NuGet key", &["oy2"], BASE62, 43, 43),
    row("Clojars token", &["CLOJARS_"], BASE62, 60, 60),
    row("Docker Hub token", &["dckr_pat_", "dckr_oat_"], URL_SAFE, 27, 40),
    row("Artifactory token", &["AKCp", "cmVmdGtu"], BASE62, 56, 72),
    // Clouds and hosting
    row("AWS access key", &["AKIA", "ASIA", "ABIA", "ACCA"], Upper, 16, 16),
    row("Amazon Bedrock key", &["ABSK", "bedrock-api-key-"], BASE64, 100, LONG),
    row("Google API key", &["AIza"], URL_SAFE, 35, 35),
    row("Google API key", &["AQ.Ab"], URL_SAFE, 40, 200),
    row("Google OAuth client secret", &["GOCSPX-"], URL_SAFE, 28, 28),
    row("Google OAuth token", &["ya29.", "1//0"], DOTTED, 40, 2048),
    row("Firebase messaging key", &[":APA91b"], URL_SAFE, 130, 190).after(URL_SAFE, 11, 11),
    row("Azure storage key", &["AccountKey="], BASE64, 86, 88),
    row("Azure shared access key", &["SharedAccessKey="], BASE64, 43, 44),
    row("Azure shared access signature", &["&sig=", "?sig=", ";sig=", "u0026sig="], Alnum(b"%+/=_-"), 43, 100),
    row("Azure client secret", &["8Q~", "7Q~"], Alnum(b"_-.~"), 31, 34).after(Alnum(b"_-.~"), 3, 3),
    row("Azure service key", &["JQQJ99"], BASE62, 26, 30).after(BASE62, 52, 52),
    row("Azure Functions key", &["AzFu"], Alnum(b"_-="), 6, 8).after(URL_SAFE, 44, 44),
    row("Alibaba Cloud access key", &["LTAI"], BASE62, 16, 20),
    row("Tencent Cloud key", &["AKID"], BASE62, 32, 32),
    row("Yandex Cloud key", &["AQVN"], URL_SAFE, 35, 38),
    row("DigitalOcean token", &["dop_v1_", "doo_v1_", "dor_v1_"], Hex, 64, 64),
    row("Heroku token", &["HRKU-"], URL_SAFE, 36, 64),
    row("Fly.io token", &["fo1_", "fm2_"], ANY_BASE64, 43, LONG),
    row("Netlify token", &["nfp_", "nfc_", "nfo_", "nfu_", "nfb_"], BASE62, 36, 40),
    row("Vercel token", &["vcp_", "vck_", "vercel_blob_rw_"], SNAKE, 24, 80),
    row("Render key", &["rnd_"], BASE62, 28, 32),
    row("Cloudflare token", &["cfut_", "cfat_", "cfk_"], BASE62, 40, 56),
    row("Tailscale key", &["tskey-"], KEBAB, 30, 100),
    row("OpenShift token", &["sha256~"], URL_SAFE, 43, 43),
    // Infrastructure, secret stores and CI
    row("Vault token", &["hvs.", "hvb.", "hvr."], URL_SAFE, 24, 1000),
    row("Terraform Cloud token", &[".atlasv1."], URL_SAFE, 60, 90).after(BASE62, 14, 14),
    row("Pulumi token", &["pul-"], Hex, 40, 40),
    row(
        "Doppler token",
        &["dp.pt.", "dp.st.", "dp.sa.", "dp.ct.", "dp.said.", "dp.scim.", "dp.audit."],
        DOTTED,
        40,
        90,
    ),
    row("1Password token", &["ops_eyJ"], ANY_BASE64, 100, LONG),
    row("1Password secret key", &["A3-"], KEBAB, 36, 37),
    row("age secret key", &["AGE-SECRET-KEY-1"], Upper, 58, 58),
    row("CircleCI token", &["CCIPAT_", "CCIPRJ_"], SNAKE, 50, 70),
    row("Buildkite token", &["bkua_"], BASE62, 40, 60),
    row("Buildkite token", &["bkaa_", "bkaj_"], DOTTED, 40, 2048),
    row("SonarQube token", &["squ_", "sqp_", "sqa_"], Hex, 40, 40),
    row("Prefect key", &["pnu_", "pnb_"], BASE62, 36, 36),
    row("Postman key", &["PMAK-"], KEBAB, 59, 59),
    // Data
    row("Databricks token", &["dapi"], KEBAB, 32, 35),
    row("PlanetScale credential", &["pscale_tkn_", "pscale_pw_", "pscale_oauth_"], URL_SAFE, 32, 64),
    row("Supabase token", &["sbp_"], SNAKE, 40, 64),
    row("Supabase secret key", &["sb_secret_"], URL_SAFE, 22, 48),
    row("Neon key", &["napi_"], BASE62, 60, 68),
    row("Neon password", &["npg_"], BASE62, 12, 16),
    row("Aiven password", &["AVNS_"], URL_SAFE, 16, 24),
    row("Pinecone key", &["pcsk_"], SNAKE, 60, 90),
    row("Airtable token", &["pat"], Alnum(b"."), 79, 79),
    // Models
    row("OpenAI-style key", &["sk-"], BASE62, 32, 100),
    row("OpenAI key", &["sk-proj-", "sk-svcacct-", "sk-admin-"], URL_SAFE, 40, 250),
    row("Anthropic key", &["sk-ant-"], URL_SAFE, 40, 250),
    row("OpenRouter key", &["sk-or-v1-"], Hex, 64, 64),
    row("Langfuse key", &["sk-lf-"], KEBAB, 36, 36),
    row("Hugging Face token", &["hf_", "api_org_"], BASE62, 34, 40),
    row("Groq key", &["gsk_"], BASE62, 48, 56),
    row("xAI key", &["xai-"], BASE62, 70, 90),
    row("Perplexity key", &["pplx-"], BASE62, 48, 48),
    row("Replicate token", &["r8_"], BASE62, 37, 40),
    row("NVIDIA key", &["nvapi-"], URL_SAFE, 60, 70),
    row("Cerebras key", &["csk-"], BASE62, 48, 48),
    row("Together AI key", &["tgp_v1_"], URL_SAFE, 43, 43),
    row("LangSmith key", &["lsv2_pt_", "lsv2_sk_"], SNAKE, 43, 43),
    row("Tavily key", &["tvly-"], KEBAB, 32, 64),
    row("Firecrawl key", &["fc-"], Hex, 32, 32),
    row("Apify token", &["apify_api_"], BASE62, 36, 36),
    // Payments and shops
    row("Stripe key", &["sk_live_", "rk_live_", "sk_test_", "rk_test_"], BASE62, 24, 247),
    row("webhook signing secret", &["whsec_"], BASE64, 32, 88),
    row("Square token", &["sq0atp-", "sq0csp-"], URL_SAFE, 22, 43),
    row("Square token", &["EAAA"], URL_SAFE, 60, 60),
    row("Braintree token", &["access_token$production$"], Alnum(b"$"), 49, 49),
    row("Plaid token", &["access-production-"], KEBAB, 36, 36),
    row("Flutterwave key", &["FLWSECK-"], KEBAB, 32, 48),
    row("Paddle key", &["pdl_live_apikey_"], SNAKE, 50, 56),
    row("Shopify token", &["shpat_", "shpca_", "shppa_", "shpss_"], Hex, 32, 32),
    row("Shippo token", &["shippo_live_"], Hex, 40, 40),
    row("EasyPost key", &["EZAK"], BASE62, 54, 54),
    row("Duffel token", &["duffel_live_"], URL_SAFE, 43, 43),
    // Messages
    row("Slack token", &["xoxb-", "xoxp-", "xoxa-", "xoxr-", "xoxs-", "xoxe-", "xoxc-", "xapp-"], KEBAB, 24, 300),
    row("Slack webhook", &["hooks.slack.com/services/", "hooks.slack.com/triggers/"], Alnum(b"/"), 40, 80),
    row("Slack webhook", &["hooks.slack.com/workflows/"], Alnum(b"/"), 40, 100),
    row("Discord webhook", &["discord.com/api/webhooks/", "discordapp.com/api/webhooks/"], Alnum(b"/_-"), 70, 100),
    row("Teams webhook", &["webhook.office.com/webhookb2/"], Alnum(b"/@_-"), 120, 300),
    row("Telegram bot token", &[":AA"], URL_SAFE, 32, 34).after(Digits, 8, 11),
    row("SendGrid key", &["SG."], DOTTED, 66, 66),
    row("Mailgun key", &["key-"], Hex, 32, 32),
    row("Mailchimp key", &["-us"], Digits, 1, 2).after(Hex, 32, 32),
    row("Brevo key", &["xkeysib-", "xsmtpsib-"], KEBAB, 81, 81),
    row("Resend key", &["re_"], SNAKE, 33, 33),
    row("Meta access token", &["EAA"], BASE62, 120, 500),
    // Monitoring and work tools
    row("Sentry token", &["sntrys_", "sntryu_"], ANY_BASE64, 64, 400),
    row("Grafana token", &["glsa_", "glc_", "eyJrIjoi"], ANY_BASE64, 40, 400),
    row("New Relic key", &["NRAK-", "NRII-"], URL_SAFE, 27, 32),
    row("Dynatrace token", &["dt0c01."], Alnum(b"."), 89, 89),
    row("PostHog personal key", &["phx_"], BASE62, 40, 52),
    row("Linear key", &["lin_api_", "lin_oauth_"], BASE62, 40, 64),
    row("Notion token", &["ntn_", "secret_"], BASE62, 43, 46),
    row("Figma token", &["figd_"], URL_SAFE, 40, 44),
    row("HubSpot token", &["pat-na1-", "pat-eu1-"], KEBAB, 36, 36),
    row("Contentful token", &["CFPAT-"], URL_SAFE, 43, 64),
    row("Typeform token", &["tfp_"], SNAKE, 44, 64),
    row("Mapbox secret token", &["sk.eyJ"], DOTTED, 60, 400),
    row("Dropbox token", &["sl.u.", "sl.B"], URL_SAFE, 130, 2048),
    // The base64 of a PEM header, as in a kubeconfig or a Kubernetes secret
    row("encoded private key", &["LS0tLS1CRUdJTiBSU0EgUFJJ", "LS0tLS1CRUdJTiBQUklW"], BASE64, 100, LONG),
    row("encoded private key", &["LS0tLS1CRUdJTiBFQyBQUklW", "LS0tLS1CRUdJTiBPUEVOU1NI"], BASE64, 100, LONG),
];
