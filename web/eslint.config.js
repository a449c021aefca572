import js from "@eslint/js";
import typescript from "typescript-eslint";

const inTests =
  "AbortController Buffer console URL process setTimeout document KeyboardEvent performance requestAnimationFrame getComputedStyle".split(
    " ",
  );

export default typescript.config(
  js.configs.recommended,
  { files: ["**/*.js"], languageOptions: { globals: Object.fromEntries(inTests.map((name) => [name, "readonly"])) } },
  {
    files: ["src/**/*.{ts,tsx}"],
    extends: [typescript.configs.recommendedTypeChecked],
    languageOptions: { parserOptions: { projectService: true } },
    rules: {
      "@typescript-eslint/explicit-module-boundary-types": "error",
      "no-restricted-syntax": [
        "error",
        {
          selector:
            ":matches(Identifier, JSXIdentifier)[name=/^(inner|outer|insertAdjacent|dangerouslySetInner)HTML$/]",
          message: "Text from a trace is only ever text.",
        },
      ],
    },
  },
);
