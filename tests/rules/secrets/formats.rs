//! A sample of each provider's format.

use git_foreman::secrets::mask;

use super::{fill, kinds};

const SAMPLES: &str = "\
JSON Web Token: eyJ‹a33›.eyJ‹a60›.‹a43›
GitHub token: ghp_‹a36› ghs_‹a36› ghs_‹d7›_eyJ‹a33›.eyJ‹a380›.‹a40›-‹a45› github_pat_‹a22›_‹a59›
GitLab token: glpat-‹a20› glsoat-‹a20› glrt-‹a27›.01.‹a9›
GitLab runner token: GR1348941‹a20›
Atlassian token: ATATT3‹a177›=‹u8›
Bitbucket app password: ATBB‹a32›
Sourcegraph token: sgp_‹h16›_‹h40›
npm token: npm_‹a36›
PyPI token: pypi-AgE‹a150›
RubyGems key: rubygems_‹h48›
crates.io token: cio‹a32›
NuGet key: oy2‹a43›
Clojars token: CLOJARS_‹h60›
Docker Hub token: dckr_pat_‹a27›
Artifactory token: AKCp‹a69›
AWS access key: AKIA‹u16› ASIA‹u16›
Amazon Bedrock key: ABSK‹a128›
Google API key: AIza‹a20›-‹a14› AQ.Ab‹a48›
Google OAuth client secret: GOCSPX-‹a28›
Google OAuth token: ya29.‹a120› 1//0‹a99›
Firebase messaging key: ‹a11›:APA91b‹a134›
Azure storage key: AccountKey=‹a86›==
Azure shared access key: SharedAccessKey=‹a43›=
Azure shared access signature: sv=2022&sig=‹a43›%3D sv=1.0&sig=‹a10›-‹a20›_‹a11›
Azure Functions key: ‹a44›AzFu‹a6›==
Azure client secret: ‹a3›8Q~‹a34›
Azure service key: ‹a52›JQQJ99‹a26›
Alibaba Cloud access key: LTAI‹a20›
Tencent Cloud key: AKID‹a32›
Yandex Cloud key: AQVN‹a36›
DigitalOcean token: dop_v1_‹h64›
Heroku token: HRKU-‹a60›
Fly.io token: fo1_‹a43› fm2_‹a400›
Netlify token: nfp_‹a36› nfc_‹a36›
Vercel token: vcp_‹a56›
Render key: rnd_‹a28›
Cloudflare token: cfut_‹a48›
Tailscale key: tskey-auth-‹a12›-‹a32›
OpenShift token: sha256~‹a43›
Vault token: hvs.‹a90›
Terraform Cloud token: ‹a14›.atlasv1.‹a67›
Pulumi token: pul-‹h40›
Doppler token: dp.st.prd.‹a43› dp.said.‹a43›
1Password token: ops_eyJ‹a300›
1Password secret key: A3-‹u6›-‹u6›-‹u5›-‹u5›-‹u5›-‹u5›
age secret key: AGE-SECRET-KEY-1‹u58›
CircleCI token: CCIPAT_‹a22›_‹h40›
Buildkite token: bkua_‹h40› bkaa_‹a75›
SonarQube token: squ_‹h40›
Prefect key: pnu_‹a36›
Postman key: PMAK-‹h24›-‹h34›
Databricks token: dapi‹h32› dapi‹h32›-2
Neon password: npg_‹a5›X7q‹a4›
PlanetScale credential: pscale_pw_‹a43›
Supabase token: sbp_‹h40› sbp_fc‹h40›
Supabase secret key: sb_secret_‹a22›_‹a8›
Neon key: napi_‹a64›
Aiven password: AVNS_‹a19›
Pinecone key: pcsk_‹a6›_‹a63›
Airtable token: pat‹a14›.‹h64›
OpenAI-style key: sk-‹a48› sk-‹h32›
OpenAI key: sk-proj-‹a70›_‹a80›
Anthropic key: sk-ant-api03-‹a93›AA
OpenRouter key: sk-or-v1-‹h64›
Langfuse key: sk-lf-‹h8›-‹h4›-‹h4›-‹h4›-‹h12›
Hugging Face token: hf_‹a34›
Groq key: gsk_‹a52›
xAI key: xai-‹a80›
Perplexity key: pplx-‹a48›
Replicate token: r8_‹a37›
NVIDIA key: nvapi-‹a64›
Cerebras key: csk-‹a48›
Together AI key: tgp_v1_‹a43›
LangSmith key: lsv2_pt_‹h32›_‹h10›
Tavily key: tvly-dev-‹a32›
Firecrawl key: fc-‹h32›
Apify token: apify_api_‹a36›
Stripe key: sk_live_‹a24› rk_live_‹a99› sk_test_‹a99›
webhook signing secret: whsec_‹a32›
Square token: sq0csp-‹a43› EAAA‹a60›
Braintree token: access_token$production$‹h16›$‹h32›
Plaid token: access-production-‹h8›-‹h4›-‹h4›-‹h4›-‹h12›
Flutterwave key: FLWSECK-‹h32›-X
Paddle key: pdl_live_apikey_‹h26›_‹a22›_‹a3›
Shopify token: shpat_‹h32›
Shippo token: shippo_live_‹h40›
EasyPost key: EZAK‹a54›
Duffel token: duffel_live_‹a43›
Slack token: xoxb-‹d12›-‹d13›-‹a24› xapp-1-‹u11›-‹d13›-‹h64›
Slack webhook: https://hooks.slack.com/services/T‹u9›/B‹u10›/‹a24› https://hooks.slack.com/workflows/T‹u9›/A‹u10›/‹d18›/‹a24›
Discord bot token: MTIzMDk4NzY1NDMyMTA5ODc2NQ.G‹a5›.‹a38›
Twilio key: SK‹h32›
Discord webhook: https://discord.com/api/webhooks/‹d19›/‹a68›
Teams webhook: https://a.webhook.office.com/webhookb2/‹h36›@‹h36›/IncomingWebhook/‹h32›/‹h36›
Telegram bot token: ‹d10›:AA‹a33›
SendGrid key: SG.‹a22›.‹a43›
Mailgun key: key-‹h32›
Mailchimp key: ‹h32›-us14
Brevo key: xkeysib-‹h64›-‹a16›
Resend key: re_‹a8›_‹a24›
Meta access token: EAA‹a190›
Sentry token: sntryu_‹h64›
Grafana token: glsa_‹a32›_‹h8› eyJrIjoi‹a90›==
New Relic key: NRAK-‹u27›
Dynatrace token: dt0c01.‹u24›.‹u64›
PostHog personal key: phx_‹a47›
Linear key: lin_api_‹a40›
Notion token: ntn_‹d11›‹a35› secret_‹a43›
Figma token: figd_‹a40›
HubSpot token: pat-na1-‹h8›-‹h4›-‹h4›-‹h4›-‹h12›
Contentful token: CFPAT-‹a43›
Typeform token: tfp_‹a44›_‹a14›
Mapbox secret token: sk.eyJ‹a60›.‹a22›
Dropbox token: sl.u.‹a300›
encoded private key: LS0tLS1CRUdJTiBSU0EgUFJJ‹a400›";

#[test]
fn every_format_is_found_and_masked_in_any_setting() {
    let settings = [("x = \"", "\"\n"), ("", ""), ("Use ", "."), ("{\"log\":\"a\\n", "\\n\"}"), ("f(`", "`);\r\n")];
    let mut wrong = Vec::new();
    for (kind, templates) in SAMPLES.lines().map(|line| line.split_once(": ").unwrap()) {
        for (seed, template) in (0..20).flat_map(|seed| templates.split(' ').map(move |template| (seed, template))) {
            let (open, close) = settings[seed % settings.len()];
            let token = fill(template, seed as u64);
            let text = format!("{open}{token}{close}");
            let masked = mask(&text);
            let hidden = !masked.contains(&token[token.len() - 12..]) && masked.ends_with(&format!("REDACTED{close}"));
            if kinds("src/a.py", &text) != [kind] || !hidden {
                wrong.push(text);
            }
        }
    }
    assert_eq!(wrong, [""; 0]);
}
