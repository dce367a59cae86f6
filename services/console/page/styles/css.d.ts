// A component imports its style sheet, which the build gathers into one file.
declare module "*.css";
