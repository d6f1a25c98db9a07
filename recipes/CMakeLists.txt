# Ready settings for known solvers. puzzlectl looks for them below its own prefix.
file(GLOB recipes RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} CONFIGURE_DEPENDS *.conf)
foreach(recipe IN LISTS recipes)
  configure_file(${recipe} ${PROJECT_BINARY_DIR}/share/puzzled/recipes/${recipe} COPYONLY)
endforeach()
install(FILES ${recipes} DESTINATION share/puzzled/recipes)
