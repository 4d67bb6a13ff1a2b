//! The names that frameworks and plug-ins give a project. They are known before anything is installed or generated.

use gnd_sources::code::FileTree;
use gnd_sources::store::path::child;

use super::FolderConfig;
use super::script::BundlerSettings;
use crate::javascript::aliases::Alias;

/// Each package, and the modules that it supplies without a file.
const SUPPLIED: [(&str, &[&str]); 14] = [
    ("@sveltejs/kit", &["$app", "$env", "$service-worker"]),
    ("nuxt", &["#app", "#build", "#components", "#head", "#imports", "#internal", "#nitro", "#vue-router"]),
    ("nuxt", &["vue", "vue-router", "h3", "ofetch", "nitropack", "@nuxt", "@unhead"]),
    ("nitropack", &["#imports", "#internal", "#nitro", "h3"]),
    ("next", &["server-only", "client-only", "styled-jsx"]),
    ("@docusaurus/core", &["@docusaurus", "@generated", "@theme", "@theme-init", "@theme-original"]),
    ("ember-source", &["@ember", "@glimmer", "ember", "rsvp"]),
    ("@quasar/app-vite", &["#q-app"]),
    ("unplugin-icons", &["~icons"]),
    ("unocss", &["uno.css"]),
    ("vite-plugin-pages", &["~pages", "~react-pages"]),
    ("vite-plugin-windicss", &["windi.css"]),
    ("wxt", &["#imports"]),
    ("meteor-node-stubs", &["meteor"]),
];

/// What frameworks generate beside a route, for its types.
pub(crate) fn is_generated_types(specifier: &str) -> bool {
    specifier.split('/').any(|segment| ["$types", "$types.js", "$types.d.ts", "+types"].contains(&segment))
}

impl FolderConfig {
    /// `settings` are those of the folder's own configurations, each after the name of its tool.
    pub(super) fn learn_frameworks(
        &mut self,
        tree: &FileTree,
        settings: &[(&str, BundlerSettings)],
        own_name: Option<&str>,
    ) {
        let path = self.path.clone();
        let uses = |package: &str, tool: &str| {
            self.dependencies.contains_key(package) || settings.iter().any(|(own, _)| *own == tool)
        };
        let setting = |name: &str| settings.iter().find_map(|(_, it)| it.folder(name)).map(str::to_owned);
        let within = |name: &str| child(&path, name);
        let exists = |name: &str| tree.entry(&within(name)).is_some();
        let is_sveltekit = uses("@sveltejs/kit", "svelte");
        let is_nuxt = uses("nuxt", "nuxt");
        let mut aliases = Vec::new();
        if is_sveltekit {
            aliases.push(Alias::of_path("$lib", &setting("files.lib").unwrap_or(within("src/lib"))));
        }
        if is_nuxt {
            // Nuxt 4 keeps the application in `app`. In Nuxt 3 that folder holds only these.
            let is_of_nuxt_4 =
                |name: &String| !name.starts_with("router.options") && !name.starts_with("spa-loading");
            let has_app = tree.folder(&within("app")).entries.keys().any(is_of_nuxt_4);
            let source = setting(".srcDir").unwrap_or(if has_app { within("app") } else { path.clone() });
            aliases.extend(["~", "@"].map(|name| Alias::of_path(name, &source)));
            // A layer, and Nuxt 3 with a folder named `app`, start from the top of the project.
            self.last_resorts.extend(["~", "@"].map(|name| Alias::of_path(name, &path)));
            aliases.extend(["~~", "@@"].map(|name| Alias::of_path(name, &path)));
            for layer in tree.folder(&within("layers")).entries.keys() {
                let source = format!("layers/{layer}/app");
                aliases.extend(
                    exists(&source).then(|| Alias::of_path(&format!("#layers/{layer}"), &within(&source))),
                );
            }
            aliases.extend(
                ["shared", "server", "layers"].map(|name| Alias::of_path(&format!("#{name}"), &within(name))),
            );
            aliases.extend(["assets", "public"].map(|name| Alias::of_path(name, &child(&source, name))));
        }
        if uses("@vue/cli-service", "vue") {
            aliases.push(Alias::of_path("@", &within("src")));
        }
        if uses("@docusaurus/core", "docusaurus") {
            aliases.push(Alias::of_path("@site", &path));
            aliases.extend(exists("src/theme").then(|| Alias::of_path("@theme", &within("src/theme"))));
        }
        if let Some(name) = own_name.filter(|_| self.dependencies.contains_key("ember-source")) {
            let folders =
                ["app", "addon", ""].into_iter().filter(|folder| folder.is_empty() || exists(folder));
            aliases.extend(folders.map(|folder| Alias::of_path(name, &within(folder))));
        }
        let is_used = |package: &str| match package {
            "@sveltejs/kit" => is_sveltekit,
            "nuxt" => is_nuxt,
            _ => self.dependencies.contains_key(package),
        };
        let supplied = SUPPLIED.iter().filter(|(package, _)| is_used(package)).flat_map(|(_, names)| *names);
        let mut supplied: Vec<String> = supplied.map(|&name| name.into()).collect();
        // A module of Nuxt takes its own name: `@nuxtjs/supabase` supplies `#supabase`.
        for module in self.dependencies.keys().filter(|name| is_nuxt && name.contains("nuxt")) {
            let name = module.rsplit('/').next().unwrap_or_default();
            supplied.push(format!("#{}", name.trim_start_matches("nuxt-").trim_end_matches("-nuxt")));
        }
        self.supplied = supplied;
        self.aliases.extend(aliases);
    }
}
