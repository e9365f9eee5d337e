from ransac_viz.cli.main import main

main()
